"""Which datasets exist, what they are and whom they come from."""

from dataclasses import dataclass, field

from explorer.reading.tasks import check_task

UCI = "UCI Machine Learning Repository, CC BY 4.0."


@dataclass(frozen=True)
class CatalogueEntry:
    """One dataset. `defaults` holds a generator's settings, and is empty for real data."""

    task: str
    description: str
    credit: str
    defaults: dict[str, float] = field(default_factory=dict)

    @property
    def options(self) -> tuple[str, ...]:
        """The keywords of `load_dataset` that change this dataset."""
        return (*self.defaults, "seed") if self.defaults else ()


def _classes(description: str, credit: str) -> CatalogueEntry:
    return CatalogueEntry("classification", description, credit)


def _letters(first: str, second: str) -> CatalogueEntry:
    return _classes(
        f"Tell a distorted printed {first} from {second} by 16 statistics of its pixels.",
        f"David J. Slate. {UCI}",
    )


def _toy(description: str, noise: float) -> CatalogueEntry:
    return CatalogueEntry(
        "classification", description, "Generated.", {"n_samples": 300, "noise": noise}
    )


_WISCONSIN = f"William Wolberg, Nick Street and Olvi Mangasarian. {UCI}"

CATALOGUE: dict[str, CatalogueEntry] = {
    "australian": _classes(
        "Whether a credit card application was approved, from 14 anonymised attributes.",
        f"Ross Quinlan and the Statlog project. {UCI}",
    ),
    "blood": _classes(
        "Whether a blood donor gave again, from how recently and how often they had given.",
        f"I-Cheng Yeh. {UCI}",
    ),
    "breast": _classes(
        "Benign or malignant, from nine grades of a breast cell sample. 16 values are missing.",
        f"William Wolberg and Olvi Mangasarian, University of Wisconsin. {UCI}",
    ),
    "colon": _classes(
        "Tumour or normal colon tissue, from the raw expression of 2,000 genes in 62 samples.",
        "Alon et al., PNAS 96(12), 1999. The authors state no licence.",
    ),
    "german": _classes(
        "Good or bad credit risk, from a loan application coded as 24 numbers.",
        f"Hans Hofmann; coded as numbers at Strathclyde University. {UCI}",
    ),
    "glass": _classes(
        "Window glass or other glass, from a fragment's refractive index and oxides.",
        f"B. German and Vina Spiehler. {UCI}",
    ),
    "haberman": _classes(
        "Survival after breast cancer surgery, from age, year and affected lymph nodes.",
        f"S. J. Haberman and Tjen-Sien Lim. {UCI}",
    ),
    "heart": _classes(
        "Whether a patient has heart disease, from 13 clinical findings.",
        f"Robert Detrano, Cleveland Clinic, and the Statlog project. {UCI}",
    ),
    "ionosphere": _classes(
        "Whether a radar echo shows structure in the ionosphere, from 17 complex pulse values.",
        f"Vince Sigillito, Johns Hopkins University. {UCI}",
    ),
    "letterAB": _letters("A", "B"),
    "letterDO": _letters("D", "O"),
    "letterOQ": _letters("O", "Q"),
    "liver": _classes(
        "Five blood tests and daily drinks. Benchmarks predict its 'selector' column, which "
        "records an old train/test split and is no diagnosis.",
        f"BUPA Medical Research and Richard S. Forsyth. {UCI}",
    ),
    "musk1": _classes(
        "Whether a molecule smells of musk, from 166 shape measurements. One molecule gives "
        "several rows, so a random split flatters every model.",
        f"Arris Pharmaceutical and Tom Dietterich. {UCI}",
    ),
    "sonar": _classes(
        "Mine or rock, from the energy of a sonar echo in 60 frequency bands.",
        f"R. Paul Gorman and Terry Sejnowski. {UCI}",
    ),
    "voting": _classes(
        "A US representative's party, from 16 votes in 1984 (1 yes, −1 no, 0 neither).",
        f"Congressional Quarterly Almanac and Jeff Schlimmer. {UCI}",
    ),
    "wdbc": _classes(
        "Benign or malignant, from 30 measurements of cell nuclei in a breast biopsy.", _WISCONSIN
    ),
    "wpbc": _classes(
        "Whether a breast cancer came back, from cell nuclei, tumour size and lymph nodes. "
        "4 values are missing.",
        _WISCONSIN,
    ),
    "digits_histograms": _classes(
        "A handwritten 3 or 8, from a histogram of the 81 patterns that a 2×2 patch can show in "
        "three shades. Rows sum to 1, which suits the χ² and intersection distances. It stands "
        "in for the P-MinCq paper's Graz-01 images.",
        f"Built from scikit-learn's digits, by E. Alpaydin and C. Kaynak. {UCI}",
    ),
    "iris": _classes(
        "Three species of iris, from the length and width of petals and sepals.",
        f"R. A. Fisher, through scikit-learn. {UCI}",
    ),
    "wine": _classes(
        "Three cultivars of Italian wine, from 13 chemical measurements.",
        f"M. Forina and Stefan Aeberhard, through scikit-learn. {UCI}",
    ),
    "moons": _toy("Two interlocking half circles.", 0.25),
    "circles": _toy("One ring inside another.", 0.15),
    "xor": _toy("Opposite quadrants share a class, so neither feature helps alone.", 0.15),
    "spirals": _toy("Two arms that wind around each other.", 0.06),
    "blobs": _toy("Two round clouds, best parted by a straight line.", 0.5),
    "housing": CatalogueEntry(
        "regression",
        "Median home value of Boston tracts in $1,000, capped at 50. Its column 'b' is derived "
        "from the share of Black residents; the set is here only to check the feature graph paper.",
        "Harrison and Rubinfeld, 1978, through StatLib. No licence is stated.",
    ),
    "concrete": CatalogueEntry(
        "regression",
        "Compressive strength of concrete in MPa, from its recipe and age.",
        f"I-Cheng Yeh. {UCI}",
    ),
    "airfoil": CatalogueEntry(
        "regression",
        "Noise of a wing section in a wind tunnel in dB, from frequency, geometry and air speed.",
        f"Brooks, Pope and Marcolini, NASA. {UCI}",
    ),
    "diabetes": CatalogueEntry(
        "regression",
        "How far diabetes advanced in a year, from ten measurements at its start.",
        "Efron, Hastie, Johnstone and Tibshirani, 2004, through scikit-learn.",
    ),
    "power_sum": CatalogueEntry(
        "regression",
        "The feature graph paper's y = (Σx)^p, here with inputs uniform on [0, 1].",
        "Generated.",
        {"n_samples": 400, "noise": 0.0, "n_features": 25, "power": 2},
    ),
    "curve": CatalogueEntry(
        "regression",
        "A noisy wave in one dimension, y = sin(2πx) + x, where a regression can be seen whole.",
        "Generated.",
        {"n_samples": 300, "noise": 0.3},
    ),
}

DOWNLOADABLE: dict[str, CatalogueEntry] = {
    "pima": _classes(
        "Whether a Pima woman has diabetes, from eight measurements. Some zeros stand for gaps.",
        "US National Institute of Diabetes and Digestive and Kidney Diseases, and Vincent "
        "Sigillito. The licence is unclear.",
    ),
    "parkinsons": _classes(
        "Parkinson's disease or not, from 22 voice measurements. One person gives about six "
        "rows, so a random split flatters every model.",
        f"Max Little, University of Oxford. {UCI}",
    ),
    "pyrim": CatalogueEntry(
        "regression",
        "Activity of pyrimidine compounds, from 27 structural attributes.",
        "King, Muggleton, Lewis and Sternberg, 1992, through Luís Torgo. No licence is stated.",
    ),
    "triazines": CatalogueEntry(
        "regression",
        "Activity of triazine compounds, from 60 structural attributes.",
        "Hirst, King and Sternberg, 1994, through Luís Torgo. No licence is stated.",
    ),
    "space_ga": CatalogueEntry(
        "regression",
        "Log turnout of US counties, from population, education, homes, income and position.",
        "Pace and Barry, 1997, through StatLib. No licence is stated.",
    ),
}

PAPER_CLASSIFICATION = (
    *("australian", "blood", "breast", "colon", "german", "glass", "haberman", "heart"),
    *("ionosphere", "letterAB", "letterDO", "letterOQ", "liver", "musk1", "parkinsons", "pima"),
    *("sonar", "voting", "wdbc", "wpbc"),
)


def list_datasets(task: str | None = None) -> list[str]:
    """Names of the datasets that load offline: all, or those of one task.

    >>> "housing" in list_datasets("regression")
    True
    """
    if task is not None:
        check_task(task)
    return [name for name, entry in CATALOGUE.items() if task in (None, entry.task)]
