const {plan: [plan], ...arrays} = store.data
const index = Math.min(Math.round(slider.value), plan.labels.length - 1)
const frame = (name) => {
  const [values] = arrays[name], width = values.length / plan.labels.length
  return values.slice(index * width, (index + 1) * width)
}
const find = (id) => store.document.get_model_by_id(id)
for (const {id, columns} of plan.sources) {
  const source = find(id)
  for (const {name, array, words, shape} of columns) {
    const values = frame(array)
    if (shape.length == 2) source.data[name] = [new arrays[array][0].constructor(values, shape)]
    else source.data[name] = words.length ? Array.from(values, (at) => words[at]) : values
  }
  source.change.emit()
}
const write = (model, text) => {
  // Setting the property aloud would lay out the whole page again on every frame.
  const element = Bokeh.index.find_one(model)?.markup_el
  model.setv({text}, {silent: element != null})
  if (element != null) element.innerHTML = text
}
for (const {id, array, words} of plan.texts) {
  write(find(id), Array.from(frame(array), (at) => words[at]).join(""))
}
slider.properties.title.change.emit()
