from playwright.sync_api import expect

from explorer.teaching.lessons.library import load_library

LESSONS = load_library().lessons
_LOWEST_EDGE = """(elements) => Math.max(0, ...elements.map((element) => {
    const box = element.getBoundingClientRect()
    return box.height ? box.bottom : 0
}))"""


def answer(tab, number):
    tab.page.locator(".lesson-options button").nth(number - 1).click()


def forward(tab):
    tab.page.locator(".lesson-forward button").click()


def plots(tab):
    return tab.page.locator(".bk-clearfix > h3").filter(visible=True)


def assert_in_sight(tab, stage):
    """The stage's plots and controls and no others, with nothing that needs scrolling to."""
    expect(plots(tab)).to_have_count(len(stage.plots))
    controls = tab.page.locator("[class*=setting-]:not([class*=setting-lesson])")
    expect(controls).to_have_count(len(stage.controls))
    needed = tab.page.locator(".lesson-forward, [class*=setting-], .noUi-base, .bk-events")
    assert needed.evaluate_all(_LOWEST_EDGE) <= 768
    expect(tab.alert).to_have_count(0)


def test_walk_through_every_lesson(tab):
    tab.open("lessons")
    text = tab.page.locator(".lesson-text")
    for name, lesson in LESSONS.items():
        for number, step in enumerate(lesson.steps, 1):
            expect(text.locator("h2")).to_have_text(step.title)
            answer(tab, step.answer)
            tab.wait_for(lesson=name, lesson_step=number, lesson_stage="try")
            assert_in_sight(tab, step.stages["try"])

            forward(tab)
            tab.wait_for(lesson_stage="explain")
            expect(text).to_contain_text("As you predicted")
            assert_in_sight(tab, step.stages["explain"])
            if (name, number) != (list(LESSONS)[-1], len(lesson.steps)):
                forward(tab)
    expect(tab.page.locator(".lesson-forward button")).to_be_disabled()


def test_a_number_that_gives_the_answer_away_shows_after_the_prediction(tab):
    tab.open("lessons", lesson="graphs")
    value = tab.page.locator(".number", has_text="Nodes retrained").locator(".value")
    expect(value).to_be_hidden()
    answer(tab, 1)
    expect(value).to_be_visible()


def test_a_student_tries_and_the_link_reopens_it(new_tab):
    tab = new_tab().open("lessons", lesson="majority", lesson_step=3)
    tab.page.locator(".lesson-options button").first.focus()
    tab.page.keyboard.press("Enter")
    tab.wait_for(lesson_answer=1)
    tab.control("correlation").get_by_role("slider").press("ArrowRight")
    tab.wait_for(correlation=0.05)
    tab.drag(0.2)
    tab.wait_for(jury=21)
    assert len(tab.column("answers", "right")[0]) == 101 * 60

    other = new_tab()
    other.page.goto(tab.page.url)
    other.wait_for_plots()
    assert other.numbers() == tab.numbers()
    expect(other.page.locator(".lesson-task")).to_contain_text("Raise the correlation")
    expect(other.control("accuracy")).to_have_count(0)
    forward(other)
    expect(other.page.locator(".lesson-text")).to_contain_text("You predicted: About 70")
    other.wait_for(correlation=0.3, jury=101)
    assert other.numbers()["Error of the majority"] == "22.9%"

    other.choose("lesson", "5. The harmonic median and √(m/2)")
    other.wait_for(lesson="median", lesson_step=1, prior="power")
    other.click("Explore")
    other.wait_for(page="prior", prior="power")
    expect(other.control("m")).to_be_visible()
