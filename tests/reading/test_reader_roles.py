"""The target, the task and the features; and a second file read against them."""

import numpy as np
import pandas as pd
import pytest

from explorer.datasets import load_dataset, make_preprocessor, read_rows, read_table

N = 30
RNG = np.random.default_rng(0)
PASSENGERS = pd.DataFrame(
    {
        "PassengerId": range(1, N + 1),
        "Survived": np.resize([0, 1, 0], N),
        "Name": [f"Person, Number {i}" for i in range(N)],
        "cabin_id": np.resize([3, 5, 8], N),
        "acid": RNG.permutation(N),
        "Ship": "Aurora",
        "Fare": RNG.uniform(5, 90, N).round(2),
        "Port": np.resize(["S", "C", "Q", "S"], N),
    }
)
CSV = PASSENGERS.to_csv(index=False).encode()


def test_identifiers_free_text_and_constants_are_set_aside_and_told():
    data = read_table(CSV)
    assert (data.y.name, data.task) == ("Survived", "classification")
    assert list(data.X.columns) == ["acid", "Fare", "Port"]
    assert list(data.aside.columns) == ["PassengerId", "Name", "cabin_id", "Ship"]
    assert all(f"'{name}'" in " ".join(data.notes) for name in [*data.aside, "Survived", "Port"])


def test_every_guess_can_be_overruled_and_replayed():
    data = read_table(CSV, "Survived", task="regression", use=["cabin_id"], ignore="Port")
    assert (data.task, list(data.X.columns)) == ("regression", ["cabin_id", "acid", "Fare"])
    assert read_table(CSV, **data.read_with).fingerprint == data.fingerprint


@pytest.mark.parametrize("target", ["Fare", " fare", 6, -2, "6"])
def test_the_target_by_name_or_position(target):
    data = read_table(CSV, target)
    assert (data.y.name, data.task) == ("Fare", "regression")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Fair"}, "no column 'Fair'.*'Fare'"),
        ({"target": 8}, "no column 8"),
        ({"target": "Name"}, "too many for classes"),
        ({"target": "Port", "task": "regression"}, "needs numbers"),
    ],
)
def test_an_unusable_target_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        read_table(CSV, **options)


def test_labels_in_the_first_column_of_a_file_without_names():
    text = PASSENGERS[["Port", "Fare", "acid"]].to_csv(index=False, header=False)
    assert read_table(text.encode()).y.tolist() == PASSENGERS["Port"].tolist()


def test_y_beside_x_is_a_coordinate():
    assert read_table(b"x,y,kind\n1,2,u\n3,5,v\n").y.name == "kind"


def test_rows_without_a_target_are_counted_and_left_out():
    data = read_table(b"a,y\n1,u\n2,\n4,v\n8,NA\n")
    assert data.X["a"].tolist() == [1, 4]
    assert "Left out 2 rows without a target." in data.notes


def test_a_constant_target_can_be_regressed():
    assert read_table(b"a,y\n1,3\n4,3\n", task="regression").y.tolist() == [3, 3]


def test_a_model_takes_the_frame_that_it_was_given():
    frame = pd.DataFrame(
        [
            ["1,5", "2024-01-31", "Red", 1, "u"],
            [" ", "?", "red", 2, "v"],
            ["3", "2024-02-01", "?", 9, "u"],
        ],
        columns=[" cost", "day", "a", "a", "y"],
    )
    data = read_table(frame)
    fitted = make_preprocessor().fit(data.X)
    np.testing.assert_array_equal(fitted.transform(frame), fitted.transform(data.X))


TRAINING = b"id;mass;day;grade;y\n1;1,5;31/01/2024;1;u\n2;2,5;01/02/2024;x;v\n3;9;02/02/2024;z;u\n"


def test_a_second_file_is_matched_by_name_and_read_like_the_first():
    rows = read_rows(b"GRADE;extra;day;mass;id\n1;e;03/04/2024;1.250;007\n", read_table(TRAINING))
    assert rows.X.iloc[0].to_dict() == {
        "mass": 1250,
        "day": pd.Timestamp("2024-04-03"),
        "grade": "1",
    }
    assert rows.given["id"].tolist() == ["007"]


def test_a_second_file_may_prove_other_habits():
    rows = read_rows(b"mass,day,grade\n1.25,04/13/2024,x\n", read_table(TRAINING))
    assert rows.X.iloc[0].tolist() == [1.25, pd.Timestamp("2024-04-13"), "x"]


def test_unseen_levels_and_bad_cells_are_told_and_break_nothing():
    data = read_table(TRAINING)
    rows = read_rows(b"mass;day;grade\nheavy;;new\n2;05/02/2024;x\n", data)
    assert "'new'" in " ".join(rows.notes) and "'heavy'" in " ".join(rows.notes)
    assert np.isfinite(make_preprocessor().fit(data.X).transform(rows.X)).all()


def test_a_second_file_that_lacks_a_column_is_refused():
    with pytest.raises(ValueError, match="lacks 1 column that the model needs: 'day'"):
        read_rows(b"mass,grade\n1,x\n", read_table(TRAINING))


def test_second_files_without_names():
    assert read_rows(b"30,64,1\n", load_dataset("haberman")).X["operation_year"].tolist() == [64]
    sparse_rows = read_rows(b"0 2:5\n", read_table(b"1 1:1 3:2\n0 2:4\n"))
    assert sparse_rows.X.to_numpy().tolist() == [[0, 5, 0]]
    with pytest.raises(ValueError, match="no header and 2 columns"):
        read_rows(b"30,64\n", load_dataset("haberman"))


def test_a_second_file_with_one_column():
    data = read_table(b"a;y\n1,5;u\n2;v\n")
    assert read_rows(b"a\n2,5\n3,5\n4,5\n", data).X["a"].tolist() == [2.5, 3.5, 4.5]


VISITS = pd.DataFrame(
    {
        "Site": np.resize(["Bern", "Oslo", "Lyon"], N),
        "Cost": RNG.uniform(100, 900, N).round(2),
        "Relapse": np.resize(["No", "Yes"], N),
    }
)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Notes", ["", "see file", "", "called", ""]),
        ("Doctor's comment", ["fine", "see file"]),
        ("Follow-up", ["", "3", "", "4", ""]),
    ],
)
def test_comments_and_mostly_blank_columns_are_not_the_target(name, values):
    data = read_table(VISITS.assign(**{name: np.resize(values, N)}).to_csv(index=False).encode())
    assert (data.y.name, len(data.y)) == ("Relapse", N)
    assert name in data.notes[0]


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("Transported", ["u", "v"] * 6 + [None] * 18, 12),
        ("Transported", ["u", "v", None] * 10, 20),
        ("outcome", ["u", None, None, "v", None] * 6, 12),
        ("Note", [1, 2, 3, 4, 5, None] * 5, 25),
    ],
)
def test_a_target_may_be_blank_in_some_rows_which_is_told_first(name, values, kept):
    data = read_table(VISITS.assign(**{name: values}).to_csv(index=False, sep=";").encode())
    assert (data.y.name, len(data.y)) == (name, kept)
    assert data.notes[0].startswith(f"Took '{name}' as the target")
    assert data.notes[1] == f"Left out {N - kept} rows without a target."


@pytest.mark.parametrize(
    ("table", "task", "target"),
    [
        (VISITS, "regression", "Cost"),
        (VISITS.assign(Relapse=[0, 1] * 15), "regression", "Cost"),
        (VISITS.rename(columns={"Relapse": "outcome"}), "regression", "Cost"),
        (VISITS.assign(stars=[1, 2, 3] * 10), "regression", "stars"),
        (VISITS[["Site", "Relapse", "Cost"]], "classification", "Relapse"),
        (VISITS.rename(columns={"Cost": "price"}), "classification", "Relapse"),
    ],
)
def test_the_guessed_target_suits_the_task(table, task, target):
    assert read_table(table, task=task).y.name == target


def test_a_column_called_target_is_not_swapped_to_suit_the_task():
    with pytest.raises(ValueError, match="needs numbers"):
        read_table(VISITS.rename(columns={"Relapse": "target"}), task="regression")


def answers(*cells):
    return (
        "a,v,y\n" + "".join(f"{i * i},{cell},{cell}\n" for i, cell in enumerate(cells))
    ).encode()


@pytest.mark.parametrize(
    ("cells", "merged"),
    [
        ("Y Y yes N no no NO", "yes yes yes no no no no"),
        ("true T t False F f", "true true true False False False"),
        ("Yes TRUE N", "Yes Yes N"),
    ],
)
def test_spellings_of_yes_and_no_are_merged_and_told(cells, merged):
    data = read_table(answers(*cells.split()), header=True)
    assert data.X["v"].tolist() == data.y.tolist() == merged.split()
    assert any("yes and no" in note and "'v', 'y'" in note for note in data.notes)


@pytest.mark.parametrize("cells", ["yes no yes", "yes Y no maybe", "T N F", "N F N"])
def test_other_labels_are_not_taken_for_yes_and_no(cells):
    data = read_table(answers(*cells.split()), header=True)
    assert data.X["v"].tolist() == cells.split()
    assert "yes and no" not in " ".join(data.notes)


@pytest.mark.parametrize("training", ["yes Y no N", "Y N Y", "true false true"])
def test_a_second_file_may_spell_yes_and_no_its_own_way(training):
    data = read_table(answers(*training.split()), header=True)
    yes, no = data.X["v"].unique()
    rows = read_rows(answers("Y", "n", "YES", "F"), data)
    assert rows.X["v"].tolist() == [yes, no, yes, no]
    assert "New in" not in " ".join(rows.notes)


def test_a_model_takes_the_spellings_of_yes_and_no_that_it_was_given():
    frame = pd.DataFrame({"v": ["yes", "Y", "no", "N", None], "y": list("uvuvu")})
    fitted = make_preprocessor().fit(read_table(frame).X)
    np.testing.assert_array_equal(fitted.transform(frame), fitted.transform(read_table(frame).X))
