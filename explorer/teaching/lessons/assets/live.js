// The answer form as a part of a live lesson. `LiveAnswerForm` in answer_form.py is the other end.

export function render({model, view}) {
  // One queue serves the whole tab, and goes on sending while another page is open.
  const room = model.in_room ? (window.explorerRoom ??= new RoomLink("class/report")) : null
  const element = document.createElement("div")
  const tell = (event) => {
    const {given, question} = form, page = view.model.document
    // A server drops its reply to whatever comes before the first paint. A notebook is never idle.
    if (model.is_served && page && !page.is_idle) return setTimeout(tell, 50, event)
    model.send_msg({event, key: question.key, answered: Boolean(given), choice: question.is_open ? 0 : given ?? 0})
  }
  const form = new AnswerForm(element, {room, onanswer: () => tell("answered"), onchange: () => tell("found")})

  const show = () => {
    const {question, ...look} = model.shown, isNew = question.key != form.question?.key
    form.show(question, look)
    if (isNew) tell("found")
  }
  const obey = ({detail}) => {
    if (detail == "keep" && !model.shown.explained) form.keep()
    if (detail == "clear" && form.clear(model.lessons)) tell("cleared")
  }
  model.on("shown", show)
  addEventListener(model.channel, obey)
  model.on("remove", () => {
    removeEventListener(model.channel, obey)
    form.close()
  })
  show()
  return element
}
