"""What takes a browser: a slider that moves by itself, and clicks in the middle of a run."""

from playwright.sync_api import expect

CANCELLED = "Cancelled. The settings are as they were."
# Play is pressed as soon as it exists. With its clock stopped, the replay outlasts any tuning.
_PLAY_IN_SLOW_MOTION = """async () => {
    const find = (test) => [...Bokeh.documents.at(-1).all_models].find(test)
    const pause = () => new Promise((done) => setTimeout(done, 10))
    let toggle
    while (!(toggle = find((model) => model.type == "Toggle"))) await pause()
    const headline = find((model) => model.name == "headline").text
    toggle.active = true
    while (!toggle.timer) await pause()
    clearInterval(toggle.timer)
    return headline
}"""


def test_cancel_keeps_a_drag_and_the_slider_of_rows_ends_at_the_last(tab):
    tab.open("stability", view="vote", dataset="wine", n_train=300, n_refits=89)
    rows = tab.control("n_train").get_by_role("slider")
    expect(rows).to_have_attribute("aria-valuemax", "89")
    expect(rows).to_have_value("89")
    tab.drag(0.0)
    tab.wait_for(mu=tab.column("against mu", "mu")[0], n_train=89)
    field = tab.control("mu").locator("input")
    expect(field).not_to_have_value("auto")
    before = tab.numbers(), tab.page.url, field.input_value()
    tab.choose("voters", "Trees")
    expect(field).to_have_value("auto")
    tab.click("Cancel")
    expect(tab.page.get_by_text(CANCELLED)).to_be_visible()
    assert (tab.numbers(), tab.page.url, field.input_value()) == before

    rows.press("Home")
    tab.wait_for(n_train=10)
    tab.click("Reset")
    expect(rows).to_have_value("50")
    rows.press("Home")  # the same release once more
    tab.wait_for(n_train=10)


def test_a_first_run_can_be_cancelled_run_again_and_left_for_another_view(tab):
    slow = {"dataset": "concrete", "n_train": 300, "n_refits": 200, "training": "residual"}
    tab.open("stability", plots=False, **slow)
    tab.click("Cancel")
    expect(tab.page.get_by_role("button", name="Pin")).to_be_disabled()
    tab.click("Run")
    expect(tab.page.get_by_role("button", name="Cancel")).to_be_visible()

    selected = tab.page.locator(".views [aria-selected=true]")
    tab.go_to("Against depth")
    expect(tab.alert).to_contain_text("choose another training")
    tab.wait_for(view="depth")
    expect(selected).to_have_text("Against depth")
    tab.go_to("Graph against SVR")
    expect(tab.page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(selected).to_have_text("Graph against SVR")
    expect(tab.alert).to_have_count(0)


def test_a_replay_plays_on_when_the_slow_rival_arrives(tab):
    tab.open("graph", plots=False, dataset="airfoil", group_size=2, seed=805, test_fraction=0.1)
    assert "Still being tuned" in tab.page.evaluate(_PLAY_IN_SLOW_MOTION)
    expect(tab.page.locator(".number", has_text="RBF SVR")).not_to_contain_text("…")
    tab.settle()
    expect(tab.page.get_by_role("slider", name="Training step")).to_have_attribute(
        "aria-valuenow", "0.0"
    )
    tab.page.get_by_role("button", name="Pause").click()
    tab.wait_for(step=0)
