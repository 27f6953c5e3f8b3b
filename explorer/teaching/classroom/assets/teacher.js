// The teacher's page. Students' words reach it only as `textContent`.
"use strict"

const POLL_MS = 1000
const find = (selector, within = document) => within.querySelector(selector)
const make = (tag, properties) => Object.assign(document.createElement(tag), properties)
const students = (count) => `${count} student${count == 1 ? "" : "s"}`

let outline, lesson, asked = 0, drawn = 0

async function request(address, options) {
  const response = await fetch(address, {signal: AbortSignal.timeout(15000), ...options})
  if (response.status == 403) location.reload()  // shows the login, or which link to open
  if (!response.ok) throw new Error(await response.text())
  return response.status == 204 ? null : response.json()
}

function complain(error) {
  const cause = error.name == "Error" ? error.message.slice(0, 200) : "The server does not answer."
  find("#trouble").textContent = `These figures are not up to date. ${cause}`
  find("#trouble").hidden = false
}

function hide(hidden, question) {
  const body = JSON.stringify({hidden, question})
  drawn = ++asked  // a tally that is on its way is older than this click
  request("hide", {method: "POST", headers: {"Content-Type": "application/json"}, body})
    .then(update, complain)
}

async function loadOutline() {
  outline = await request("outline")
  find("#lessons").replaceChildren(...outline.lessons.flatMap(({name, course, label}, at) => {
    const button = make("button", {onclick: () => { openLesson(name); update() }})
    button.append(make("span", {textContent: label}), make("b"))
    const startsCourse = course != outline.lessons[at - 1]?.course
    return startsCourse ? [make("h3", {textContent: course}), button] : [button]
  }))
  const choice = find("#door select")
  choice.replaceChildren(...outline.doors.map(({address}) => new Option(address)))
  choice.hidden = outline.doors.length < 2
  openLesson(decodeURIComponent(location.hash.slice(1)))
}

function openLesson(name) {
  lesson = outline.lessons.find((each) => each.name == name) ?? outline.lessons[0]
  // This also takes the secret out of the address bar.
  history.replaceState(null, "", `./#${encodeURIComponent(lesson.name)}`)
  find("#steps").replaceChildren(...lesson.steps.map(newCard))
}

function newCard(step) {
  const card = find("#card").content.firstElementChild.cloneNode(true)
  const words = (html, text) => (step.earlier ? {textContent: text} : {innerHTML: html})
  card.hidden = Boolean(step.earlier)
  find("h2", card).textContent = `${step.step}. ${step.title}${step.earlier ? " (earlier wording)" : ""}`
  Object.assign(find(".question", card), words(step.html, step.text))
  step.options.forEach((text, at) => {
    const row = make("div", {className: at + 1 == step.right ? "choice right" : "choice"})
    const label = make("span", {className: "words", ...words(step.options_html?.[at], text)})
    label.prepend(`${"ABCDE"[at]}. `)
    row.append(make("span", {className: "bar"}), label, make("b"))
    find(".answers", card).append(row)
  })
  if (step.is_open) find(".answers", card).append(make("ul", {tabIndex: 0, ariaLabel: "Answers"}))
  find(".buttons", card).hidden = !step.is_open && !step.options.length
  find(".solve", card).hidden = step.is_open
  find(".solve", card).onclick = ({target}) => { target.ariaPressed = card.classList.toggle("solved") }
  find(".project", card).onclick = () =>
    (document.fullscreenElement ? document.exitFullscreen() : card.requestFullscreen())
  return card
}

function drawCard(card, step, answers, present) {
  const asks = step.is_open || step.options.length
  card.hidden = step.earlier && !answers.total && !present
  find(".figures", card).textContent = `${students(present)} here`
    + (asks ? ` · ${answers.total} answered${answers.hidden ? " · tally hidden" : ""}` : "")
  find(".reveal", card).textContent = answers.hidden ? "Reveal" : "Hide"
  find(".reveal", card).onclick = () => hide(!answers.hidden, step.key)
  card.querySelectorAll(".choice").forEach((row, at) => {
    const count = answers[find("#count").value]?.[at], share = 100 * count / answers.total || 0
    find(".bar", row).style.width = `${share}%`
    find("b", row).textContent = answers.hidden ? "?" : `${count} (${Math.round(share)}%)`
  })
  const list = find(".answers ul", card), texts = answers.texts ?? []
  if (list && list.drawn != JSON.stringify(texts)) {
    list.drawn = JSON.stringify(texts)
    list.replaceChildren(...texts.map((textContent) => make("li", {textContent})))
  }
}

function draw(tally) {
  const at = (steps) => steps.reduce((sum, {key}) => sum + (tally.present[key] ?? 0), 0)
  find("#present").textContent = `${students(at(outline.lessons.flatMap(({steps}) => steps)))} here`
  find("#hide-all").checked = tally.hidden
  outline.lessons.forEach((each, number) => {
    const button = find("#lessons").querySelectorAll("button")[number]
    button.ariaCurrent = each == lesson
    find("b", button).textContent = at(each.steps) ? `${at(each.steps)} here` : ""
  })
  lesson.steps.forEach((step, number) =>
    drawCard(find("#steps").children[number], step, tally.answers[step.key], at([step])))
}

async function update() {
  try {
    if (!outline) await loadOutline()
    const serial = ++asked, {name} = lesson
    const tally = await request(`tally?lesson=${encodeURIComponent(name)}`)
    if (serial < drawn || name != lesson.name) return
    drawn = serial
    const keys = (steps) => steps.sort().join()
    if (keys(Object.keys(tally.answers)) == keys(lesson.steps.map(({key}) => key))) draw(tally)
    else await loadOutline()  // a question was edited
    find("#trouble").hidden = true
  } catch (error) {
    complain(error)
  }
}

function showDoor() {
  const {address, code} = outline.doors[find("#door select").selectedIndex]
  find("#door img").src = code
  find("#door p").textContent = address
  find("#door").showModal()
}

find("#hide-all").onchange = ({target}) => hide(target.checked)
find("#count").onchange = update
find("#show-door").onclick = find("#door select").onchange = showDoor
const poll = () => update().then(() => setTimeout(poll, POLL_MS))
poll()
