// Plays back the snapshots of scene.py, by sending Bokeh the changes that a server would.

const DARK = matchMedia("(prefers-color-scheme: dark)")

// On the live pages, Panel's theme does this.
function themed(name) {
  const ink = DARK.matches ? "#e8e8e8" : "#212121", font = "Roboto, system-ui, sans-serif"
  const text = (part) => ({[`${part}_text_color`]: ink, [`${part}_text_font`]: font})
  if (name.endsWith("Axis")) {
    const lines = {axis_line_color: "#88888888", major_tick_line_color: "#88888888"}
    return {...text("major_label"), ...text("axis_label"), ...lines}
  }
  if (name == "Figure" || name == "Plot") {
    return {background_fill_color: null, border_fill_color: null, outline_line_color: null}
  }
  if (name == "Legend") return {...text("label"), background_fill_alpha: 0}
  if (name == "ColorBar") return {...text("major_label"), ...text("title"), background_fill_alpha: 0}
  if (name == "Title") return {text_color: ink}
  return name == "Grid" ? {grid_line_color: "#88888830"} : {}
}

class Scene {
  constructor(recording) {
    this.recording = recording
    this.changes = {}
  }

  async open(element, changes) {
    const {root} = this.recording
    const roots = [this.expand({id: root}, changes, new Set())]
    const doc = {version: Bokeh.version, title: "", roots}
    this.views = await Bokeh.embed.embed_item({doc, root_id: root}, element)
    this.document = this.views.get_by_id(root).model.document
    this.changes = changes
  }

  show(changes) {
    const events = [], defined = new Set()
    for (const id of Object.keys({...this.changes, ...changes})) {
      if (!this.model(id)) continue  // it comes whole, with the change that needs it
      for (const attr of Object.keys({...this.changes[id], ...changes[id]})) {
        const [before, after] = [this.changes, changes].map((each) => this.attributes(id, each)[attr])
        if (JSON.stringify(before) == JSON.stringify(after)) continue
        events.push({kind: "ModelChanged", model: {id}, attr, new: this.expand(after, changes, defined)})
      }
    }
    this.document.apply_json_patch({events})
    this.changes = changes
  }

  close() {
    this.views?.clear()
    this.document?.clear()
    if (this.document) Bokeh.documents.splice(Bokeh.documents.indexOf(this.document), 1)
  }

  model(id) {
    return this.document?.get_model_by_id(id)
  }

  attributes(id, changes) {
    return {...this.recording.models[id].attributes, ...changes[id]}
  }

  // Takes values out of the pool, and defines each model that the document does not have yet.
  expand(value, changes, defined) {
    if (value === null || typeof value != "object") return value
    const within = (part) => this.expand(part, changes, defined)
    if (Array.isArray(value)) return value.map(within)
    if ("pooled" in value) return within(this.recording.pool[value.pooled])
    const {id} = value
    if (!id) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, within(part)]))
    if (defined.has(id) || this.model(id)) return value
    defined.add(id)
    const {name} = this.recording.models[id]
    const attributes = within({...themed(name), ...this.attributes(id, changes)})
    return {type: "object", name, id, attributes}
  }
}
