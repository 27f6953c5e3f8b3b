// A question's choices or its text box, on the published site and in the live lessons alike.
// An answer is stored and queued here, in the browser, so it needs no server to be kept.

const FORM = `
  <div id="options" class="lesson-options"></div>
  <div id="open" class="lesson-open" hidden>
    <textarea rows="4" maxlength="2000" aria-label="Your answer" placeholder="Your answer"></textarea>
    <button>Submit</button>
  </div>
  <p id="status" role="status"></p>`
const CLEAR_QUESTION = "Clear your answers and your name from this browser? Whoever answers next "
  + "counts as another student. What you have already sent or saved stays yours."

class AnswerForm {
  // `room` is a RoomLink, or null. `onanswer` hears of a click on a choice or on Submit, and
  // `onchange` of any other change to the student's answer.
  constructor(element, {room, onanswer, onchange}) {
    Object.assign(this, {room, onanswer, onchange})
    element.classList.add("answer-form")
    element.innerHTML = FORM
    this.options = element.querySelector("#options")
    this.open = element.querySelector("#open")
    this.box = element.querySelector("textarea")
    this.status = element.querySelector("#status")
    this.box.oninput = () => student.setDraft(this.question, this.box.value)
    this.box.onblur = () => {
      if (this.giveDraft()) this.onchange()
    }
    this.open.querySelector("button").onclick = () => this.submit()
    if (room) room.onstatus = (text) => this.say(text)
    // Another tab may answer, or clear the answers.
    this.followStorage = ({key}) => {
      if (!this.question || !key?.endsWith(".answers")) return
      this.draw()
      this.onchange()
    }
    addEventListener("storage", this.followStorage)
  }

  get given() {
    return student.given(this.question)
  }

  // `linked` is the choice that a link names. It shows until the student has one of their own.
  show(question, {explained, linked = 0}) {
    if (question.key != this.question?.key) this.replaceQuestion(question)
    this.linked = linked
    this.options.hidden = explained
    this.draw()
  }

  // The room may be a new one since the answer was given, so going on with it sends it again.
  keep() {
    if (!this.giveDraft() && this.given) this.give(this.given)
  }

  // Tells whether the student went through with it.
  clear(lessons) {
    if (!confirm(CLEAR_QUESTION)) return false
    student.renew(lessons)
    this.say("")
    this.draw()
    return true
  }

  say(text) {
    this.status.textContent = text
  }

  close() {
    removeEventListener("storage", this.followStorage)
    if (this.room && this.room.here == this.question?.key) this.room.visit(null)
  }

  replaceQuestion(question) {
    if (this.question) this.giveDraft()
    this.question = question
    this.open.hidden = !question.is_open
    this.options.replaceChildren(...question.options_html.map((html, at) =>
      Object.assign(document.createElement("button"), {
        innerHTML: `${"ABCDE"[at]}. ${html}`,
        onclick: () => this.choose(at + 1),
      })))
    this.say("")
    this.room?.visit(question.key)
    this.giveDraft()  // what was typed just before a reload
  }

  draw() {
    const chosen = this.given ?? this.linked
    Array.from(this.options.children).forEach((button, at) => {
      button.setAttribute("aria-pressed", at + 1 == chosen)
    })
    if (this.question.is_open) this.box.value = student.draft(this.question) ?? this.given ?? ""
  }

  choose(number) {
    this.give(number)
    this.draw()
    this.onanswer()
  }

  submit() {
    this.keep()
    if (this.given && !this.room) this.say("Your answer is kept in this browser.")
    this.onanswer()
  }

  // Tells whether the draft changed the answer. An emptied box takes the answer back.
  giveDraft() {
    const text = student.draft(this.question)?.trim()
    if (text == null) return false
    const isNew = text != (this.given ?? "")
    if (isNew) this.give(text)
    student.setDraft(this.question, undefined)
    return isNew
  }

  give(given) {
    student.give(this.question, given)
    this.room?.answer(this.question.key, given)
  }
}
