"""Uploads, from the file chooser to a fitted model and its predictions."""

import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from explorer import VoteExplorer
from explorer.datasets import load_dataset
from explorer.reading import limits

MARKUP = "<img src=x onerror=alert(1)>"


def upload(tab, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    tab.page.locator("input[type=file]").set_input_files(file)


def press(tab, label):
    tab.page.get_by_role("button", name=label).click()


def expect_table(tab, name):
    expect(tab.page.locator("h2")).to_have_text(name)


def open_data(tab):
    tab.open("data", plots=False)
    expect_table(tab, "sonar")


def test_files_as_people_save_them_and_files_that_are_no_tables(tab):
    open_data(tab)
    for encoding in ("cp1252", "utf-8-sig", "utf-16"):
        upload(tab, f"{encoding}.csv", "größe,y\n1,u\n4,v\n9,u\n7,v\n".encode(encoding))
        expect_table(tab, f"{encoding}.csv")
        expect(tab.page.locator(".preview th")).to_have_text(["y", "größe"])

    upload(tab, "german.csv", b"a;b;y\n1,5;2,0;x\n2,5;3,5;z\n4,5;1,0;x\n3,5;7,5;z\n")
    expect_table(tab, "german.csv")
    first_row = tab.page.locator(".preview tr").nth(1).locator("td")
    expect(first_row).to_have_text(["x", "1.5", "2"])

    for name, content, message in [
        ("empty.csv", b"", "is empty"),
        ("photo.csv", b"\x89PNG\r\n\x1a\n" + bytes(200), "a PNG image"),
        ("row.csv", b"a,y\n1,u\n", "only one row"),
        ("class.csv", b"a,b,y\n1,p,u\n4,q,u\n9,p,u\n7,q,u\n", "only one class, 'u'"),
    ]:
        upload(tab, name, content)
        expect(tab.alert).to_contain_text(message)
        expect(tab.alert).to_contain_text("german.csv is still loaded")
        expect(first_row).to_have_text(["x", "1.5", "2"])

    # The file with one class is usable with another target.
    tab.page.locator(".waiting-target").get_by_role("combobox").click()
    tab.page.get_by_role("menuitem", name="b", exact=True).click()
    expect_table(tab, "class.csv")

    upload(tab, "unclear.csv", b"a;y\n1,250;u\n12;v\n7;u\n9;v\n")
    expect(tab.alert).to_contain_text("could mean 1250 or 1.25")
    expect_table(tab, "class.csv")
    press(tab, "decimals follow a comma")
    expect(first_row).to_have_text(["u", "1.25"])
    expect(tab.alert).to_have_count(0)


def test_a_large_file_loads_with_progress_and_one_over_the_limit_is_refused(tab, tmp_path):
    rng = np.random.default_rng(0)
    block = pd.DataFrame(rng.normal(size=(1000, 20))).assign(y=np.resize(["u", "v"], 1000))
    rows = block.to_csv(index=False, header=False)
    (tmp_path / "large.csv").write_text(rows * 67, encoding="ascii")
    assert (tmp_path / "large.csv").stat().st_size > 25 * 2**20
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)

    open_data(tab)
    tab.page.locator("input[type=file]").set_input_files(tmp_path / "huge.csv")
    expect(tab.alert).to_contain_text("limit of 100 MB")
    tab.page.locator("input[type=file]").set_input_files(tmp_path / "large.csv")
    tab.page.locator("progress").first.wait_for()
    expect_table(tab, "large.csv")
    assert tab.numbers()["Rows"] == "67,000"
    expect(tab.notices.first).to_contain_text("stratified sample of 4,000 of the 67,000 rows")


def test_own_table_stays_text_and_private_and_predicts_a_second_file(tab, new_tab):
    moons = load_dataset("moons", n_samples=60)
    table = moons.X.set_axis([MARKUP, "=1+1"], axis=1).round(3)
    table = table.assign(
        kind=np.resize(["p", "q", "q"], 60),
        subject_id=np.arange(60) // 4,
        outcome=moons.y.map({"A": MARKUP, "B": "=2+2"}),
    )
    dialogs = []
    tab.page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    open_data(tab)
    upload(tab, f"{MARKUP}.csv", table.to_csv(index=False).encode())
    expect_table(tab, f"{MARKUP}.csv")
    expect(tab.page.locator(".preview th").nth(1)).to_have_text(MARKUP)

    tab.choose("target", MARKUP)
    expect(tab.page.get_by_role("button", name="Fit a graph")).to_be_visible()
    tab.choose("target", "outcome")
    expect(tab.page.get_by_role("button", name="Fit a vote")).to_be_visible()
    tab.choose("split", "By group")
    tab.wait_for(split="group", split_column="subject_id")
    assert tab.page.locator("img[src=x]").count() == 0

    press(tab, "Fit a vote")
    tab.wait_for(page="vote", dataset="upload", split="group", split_column="subject_id")
    press(tab, "Predict a second file")
    second = table.iloc[:9, [3, 2, 1, 0]].assign(kind="unseen")
    upload(tab, "new.csv", second.to_csv(index=False).encode())
    expect(tab.page.locator(".predictions")).to_be_visible()
    expect(tab.page.get_by_text("no known level: 'unseen'")).to_be_visible()
    with tab.page.expect_download() as saved:
        press(tab, "Download predictions")
    result = pd.read_csv(io.BytesIO(saved.value.path().read_bytes()))
    assert list(result)[:5] == ["subject_id", "kind", "'=1+1", MARKUP, "predicted outcome"]
    model = VoteExplorer(table, split="group", split_column="subject_id").estimator
    assert result["predicted outcome"].str.lstrip("'").tolist() == model.predict(second).tolist()
    assert "=2+2" not in result["predicted outcome"].tolist()
    assert tab.page.locator("img[src=x]").count() == 0 and dialogs == []

    other = new_tab()
    other.page.goto(tab.page.url.replace("page=vote", "page=data"))
    expect_table(other, "sonar")
    expect(other.notices.last).to_contain_text("Upload it here")
    press(other, "Draw points")
    other.wait_for(page="vote", dataset="drawing")


def test_a_second_file_in_another_unit_is_named_and_gets_no_interval(tab):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"cost": rng.uniform(20, 90, 80), "weight": rng.normal(size=80)})
    table = table.assign(price=2 * table["cost"] + rng.normal(size=80))
    open_data(tab)
    upload(tab, "goods.csv", table.to_csv(index=False).encode())
    expect_table(tab, "goods.csv")
    press(tab, "Fit a graph")
    tab.wait_for(page="graph", dataset="upload")
    press(tab, "Predict a second file")
    second = table.iloc[:6, :2].assign(cost=[5000, 6000, 50, 60, 70, 40])
    upload(tab, "new.csv", second.to_csv(index=False).encode())
    alert = tab.page.locator(".predictions").get_by_role("alert")
    expect(alert).to_contain_text("2 of 6 rows have 'cost' outside the training range")
    with tab.page.expect_download() as saved:
        press(tab, "Download predictions")
    ends = pd.read_csv(saved.value.path())["90% interval to"]
    assert np.isinf(ends).tolist() == [True, True, False, False, False, False]
    expect(alert).to_contain_text("2 of 6 rows")


_KEEP_SOCKET = """
const Native = WebSocket
window.WebSocket = class extends Native { constructor(...a) { super(...a); window.socket = this } }
"""
_STORED_FILES = """() => new Promise((done) => {
    indexedDB.open("explorer-uploads").onsuccess = ({target}) => {
        const counting = target.result.transaction("files").objectStore("files").count()
        counting.onsuccess = () => done(counting.result)
    }
})"""
REGIONS = "size,region,weight\n" + "".join(
    f"{i % 3 * 10 + i / 50},{('EU', 'NA', 'AS')[i % 3]},{-999 if i == 1 else i * i}\n"
    for i in range(60)
)


def break_connection(tab):
    """The old session is never heard of again, so the length of the break does not matter."""
    tab.page.route("**/bokeh.min.js", lambda route: route.abort(), times=1)
    with tab.page.expect_navigation():
        tab.page.evaluate("socket.close(4000)")
        expect(tab.page.get_by_text("The server does not answer")).to_be_visible()
    expect(tab.page.get_by_text("regions.csv is back as you left it")).to_be_visible()


def test_reading_choices_outlast_a_broken_connection_and_travel_in_the_link(tab, new_tab):
    tab.page.add_init_script(_KEEP_SOCKET)
    open_data(tab)
    expect(tab.page.get_by_role("button", name="Blend models")).to_be_enabled()
    upload(tab, "regions.csv", REGIONS.encode())
    expect_table(tab, "regions.csv")
    tab.choose("target", "region")
    expect(tab.page.get_by_text("Left out 20 rows without a target")).to_be_visible()
    press(tab, "How the file is read")
    tab.choose("missing", "Empty cells and my list")
    expect(tab.control("gaps").locator("input")).to_have_value("NA, ?")
    tab.type("gaps", "-999")
    second_row = tab.page.locator(".preview tr").nth(2).locator("td")
    expect(second_row.first).to_have_text("NA")
    expect(tab.page.get_by_text("Read '-999' as missing")).to_be_visible()
    cells = second_row.all_text_contents()

    break_connection(tab)
    expect(second_row).to_have_text(cells)
    press(tab, "Fit a vote")
    tab.wait_for(page="vote", dataset="upload")
    tab.choose("prior", "Uniform")
    tab.wait_for(prior="uniform")
    before, link = tab.numbers(), tab.page.url
    break_connection(tab)
    tab.wait_for_plots()
    assert (tab.numbers(), tab.page.url) == (before, link)
    expect(tab.alert).to_have_count(0)
    assert tab.page.evaluate(_STORED_FILES) == 0

    other = new_tab()
    other.page.goto(link)
    expect(other.alert).to_contain_text("needs the file regions.csv")
    other.go_to("Data")
    expect_table(other, "sonar")
    upload(other, "regions.csv", REGIONS.encode())
    expect_table(other, "regions.csv")
    press(other, "Fit a vote")
    other.wait_for(page="vote", prior="uniform")
    expect(other.page.locator(".number", has_text="Training C-bound")).to_be_visible()
    assert other.numbers() == before
    expect(other.page.get_by_text("differs")).to_have_count(0)
    other.go_to("Data")
    press(other, "Blend models")
    other.wait_for(page="blend", dataset="upload", file="regions.csv")
