// The left half of the page: the step's text, its answers, and the way on.

const PLACE = `place ${location.pathname.replace(/index\.html$/, "")}`
const form = new AnswerForm(find("#answer"), {
  room: SITE.room && new RoomLink(SITE.room),
  onanswer: () => enter(place.stage == "predict" ? "try" : place.stage),
  onchange: () => showWayOn(),
})
let place, steps, board, visits = 0

const lessonAt = (name) => SITE.lessons.findIndex((lesson) => lesson.name == name)
const step = () => steps[place.step - 1]
const remember = () => memory.write(PLACE, place)

// A `number` past the end opens the last step. `left` is the place to resume, if it is this step.
// Unless the address asked for it, the step gets an entry of its own in the browser's history.
async function go(lesson, number, {left, byAddress} = {}) {
  const visit = ++visits
  let loaded
  try {
    loaded = await load(SITE.lessons[lessonAt(lesson)].text)
  } catch {
    showMessages("This lesson could not be loaded. Check your connection, and reload the page.")
    return
  }
  if (visit != visits) return
  steps = loaded
  number = Math.min(number, steps.length)
  const isAnotherStep = lesson != place?.lesson || number != place.step
  place = startingPlace(lesson, number, left)
  if (isAnotherStep && !byAddress) writeAddress("pushState")

  find("#lessons").selectedIndex = lessonAt(lesson)
  find("#course").textContent = `· ${SITE.lessons[lessonAt(lesson)].course}`
  find("#steps").replaceChildren(...steps.map((_, at) => new Option(`${at + 1} of ${steps.length}`)))
  find("#steps").selectedIndex = place.step - 1
  board?.close()
  board = new Board(step().recording, remember)
  enter(place.stage)
  if (!memory.lasts) form.say("This browser keeps nothing for this page. Save your answers before you leave.")
}

function startingPlace(lesson, number, left) {
  const question = steps[number - 1], {key, edition} = question
  const start = {lesson, step: number, key, edition, stage: "predict", choice: {values: {}}}
  if (left?.key != key) return start
  if (left.draft != null) student.setDraft(question, left.draft)  // a stored place may hold one
  const isEdited = (left.edition ?? edition) != edition
  return {...start, stage: left.stage, choice: isEdited ? start.choice : left.choice}
}

// The entry also holds the place, so that Back finds the step at the stage where it was left.
function writeAddress(method) {
  try {
    history[method](place, "", `#${new URLSearchParams({lesson: place.lesson, lesson_step: place.step})}`)
  } catch {}  // a sandboxed frame has no address of its own
}

function enter(stage) {
  const moved = stage != place.stage
  if (moved && stage != "try") place.choice = {values: {}}
  place.stage = stage
  remember()
  writeAddress("replaceState")
  board.enter(stage, place.choice)

  const {heading, opening, task, recap, verdicts, explanation, is_open} = step()
  const explained = stage == "explain"
  form.show(step(), {explained})
  const chosen = is_open ? 0 : form.given ?? 0
  find("#text").innerHTML = heading + (explained ? recap + verdicts[chosen] + explanation : opening)
  find("#task").innerHTML = stage == "try" ? task : ""
  showWayOn()
}

function showWayOn() {
  const {stage} = place, lastStep = place.step == steps.length
  const end = stage == "explain" && lastStep && place.lesson == SITE.lessons.at(-1).name
  const [lesson, next] = SITE.lessons.slice(lessonAt(place.lesson))
  const onward = next?.course == lesson.course ? "Next lesson" : "Next course"
  let label = step().forward[stage] ?? (end ? "The end" : lastStep ? onward : "Next step")
  if (stage == "predict" && form.given) label = step().keep
  Object.assign(find("#forward"), {textContent: label, disabled: end})
  find("#forward").classList.toggle("chosen", !label.startsWith("Skip"))
  find("#back").disabled = stage == "predict" && place.step == 1 && lessonAt(place.lesson) == 0
}

function restart() {
  place.choice = {values: {}}
  enter("predict")
}

function turn(offset) {
  const number = place.step + offset
  if (number >= 1 && number <= steps.length) go(place.lesson, number)
  else go(SITE.lessons[lessonAt(place.lesson) + offset].name, offset > 0 ? 1 : Infinity)
  if (find("#guide").getBoundingClientRect().top < 0) scrollTo(0, 0)
}

// An address may name a lesson and a step, with the keys of the live page's links.
function openAddress() {
  const asked = new URLSearchParams(location.hash.slice(1) || location.search)
  const left = memory.read(PLACE), wanted = asked.get("lesson")
  const lesson = [wanted, left?.lesson, SITE.lessons[0].name].find((name) => lessonAt(name) >= 0)
  const named = lesson == wanted && Math.max(0, parseInt(asked.get("lesson_step")))
  const number = named || (left?.lesson == lesson ? left.step : 1)
  const isLastPlace = left?.lesson == lesson && left.step == number
  go(lesson, number, {left: isLastPlace ? left : history.state, byAddress: true}).then(() => {
    if (wanted && lesson != wanted) form.say(`There is no lesson "${wanted}".`)
  })
}

for (const {course, label} of SITE.lessons) {
  const menu = find("#lessons")
  if (menu.lastChild?.label != course) {
    menu.append(Object.assign(document.createElement("optgroup"), {label: course}))
  }
  menu.lastChild.append(new Option(label))
}
find("#lessons").onchange = ({target}) => go(SITE.lessons[target.selectedIndex].name, 1)
find("#steps").onchange = ({target}) => go(place.lesson, target.selectedIndex + 1)
find("#reset").onclick = restart
find("#back").onclick = () => (place.stage == "predict" ? turn(-1) : restart())
find("#forward").onclick = () => {
  if (place.stage == "explain") return turn(1)
  form.keep()
  enter(place.stage == "predict" && step().task ? "try" : "explain")
}
DARK.onchange = () => go(place.lesson, place.step, {left: place})
onhashchange = openAddress
openAddress()
