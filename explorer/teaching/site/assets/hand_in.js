// The file that a student hands in. classroom/hand_in.py reads it.

const LESSON_NAMES = SITE.lessons.map(({name}) => name)
const nameBox = find("#saving input")

function saveAnswers() {
  const {id, name} = student, answers = student.answersTo(LESSON_NAMES).map(({given, ...rest}) => rest)
  const file = {kind: "Ensemble Explorer answers", format: 1, browser: id, name, answers}
  const blob = new Blob([JSON.stringify(file, null, 1)])
  const download = `answers-${name.replace(/[^\p{L}\p{N}]+/gu, "-") || id.slice(0, 8)}.json`
  make("a", {href: URL.createObjectURL(blob), download}).click()
}

find("#hand-in").onclick = () => {
  const count = student.answersTo(LESSON_NAMES).length
  find("#n-answers").textContent = `You have answered ${count} question${count == 1 ? "" : "s"}.`
  nameBox.value = student.name
  find("#saving").showModal()
}
nameBox.oninput = () => { student.name = nameBox.value.trim() }

for (const button of find("#saving nav").children) {
  // Not by submitting the form, which a sandboxed frame may forbid.
  button.onclick = (event) => {
    event.preventDefault()
    find("#saving").close()
    if (button.value == "save") saveAnswers()
    if (button.value == "forget" && form.clear(LESSON_NAMES)) go(LESSON_NAMES[0], 1)
  }
}
