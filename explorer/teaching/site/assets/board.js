// The right half of the page: a step's recording, in the state that its controls choose.

const SITE = JSON.parse(find("#site").textContent)
const RETRY_MS = 3000
const loading = new Map()

// Resolves to what the script delivers. A failure, or a step still being recorded, is asked again.
function load(src, delivers = true) {
  if (!loading.has(src)) {
    const script = make("script", {src})
    const loaded = new Promise((resolve, reject) => {
      script.onerror = () => reject(new Error("The plots could not be loaded. Trying again…"))
      script.onload = () => (script.delivered || !delivers ? resolve(script.delivered)
        : reject(new Error("These plots are still being prepared. They will appear by themselves.")))
    })
    loaded.catch(() => loading.delete(src)).finally(() => script.remove())
    loading.set(src, loaded)
    document.head.append(script)
  }
  return loading.get(src)
}

function showMessages(error, notices = []) {
  const lines = [["alert", error], ...notices.map((notice) => ["status", notice])]
  find("#messages").replaceChildren(
    ...lines.filter(([, text]) => text).map(([role, textContent]) => make("p", {role, textContent})),
  )
}

function nearest(values, wanted) {
  const distance = (value) => (value === wanted ? -1
    : value > 0 && wanted > 0 ? Math.abs(Math.log(value / wanted)) : Math.abs(value - wanted) || Infinity)
  const distances = values.map(distance), least = Math.min(...distances)
  return least < Infinity ? distances.indexOf(least) : null
}

// `choice` is what the student has set: `values` by control, and `dragged`, the slider's value.
class Board {
  constructor(files, onchange) {
    Object.assign(this, {files, onchange, work: Promise.resolve()})
    this.element = make("div")
    find("#plots").replaceChildren(this.element)
    find("#controls").replaceChildren()
    showMessages("", ["Loading the plots…"])
  }

  enter(stage, choice) {
    Object.assign(this, {stage, choice})
    this.update()
  }

  close() {
    this.closed = true
    this.files.forEach((file) => loading.delete(file))
    this.work.then(() => this.scene?.close())
  }

  // One drawing at a time, and each draws what is wanted by then.
  update() {
    find("#board").ariaBusy = true
    if (this.queued) return
    this.queued = true
    this.work = this.work.then(async () => {
      this.queued = false
      try {
        if (!this.closed) await this.draw()
      } catch (error) {
        if (this.closed) return
        showMessages("", [error.message])
        if (error.name != "Error") reportError(error)
        else setTimeout(() => this.closed || this.update(), RETRY_MS)
      }
    })
  }

  async prepare() {
    const {libraries} = SITE
    const bokeh = load(libraries.bokeh, false).then(() => load(libraries["bokeh-widgets"], false))
    const [recording] = await Promise.all([load(this.files[0]), bokeh])
    if (Object.values(recording.models).some(({name}) => name == "DataTable")) {
      await load(libraries["bokeh-tables"], false)
    }
    if (!Board.patched) paintFaster()
    Board.patched = true
    this.recording = recording
  }

  async loadTheRest() {
    if (!this.whole) Object.assign(this.recording.pool, await load(this.files[1]))
    this.whole = true
  }

  async draw() {
    if (!this.recording) await this.prepare()
    if (this.closed) return
    const stage = this.recording.stages[this.stage], entering = stage != this.shownStage
    if (entering) this.buildControls(stage)
    let places = this.places(stage)
    if (entering && stage.states[places].error) places = stage.opening
    const state = stage.states[places]
    this.controls.forEach((control, at) => {
      control.show(Number(places.split(",")[at]))
      control.element.hidden = !state.offered[at]
    })
    if (places != stage.opening && !this.whole) {
      find("#plots").classList.add("stale")
      await this.loadTheRest()
    }
    if (this.closed) return
    if (state.scene) await this.showScene(state)
    if (this.closed) return
    this.shownStage = stage
    showMessages(state.error, state.notices)
    find("#plots").classList.remove("stale")
    find("#board").ariaBusy = Boolean(this.queued)
    this.loadTheRest().catch(() => {})  // it is asked for again when a control needs it
  }

  buildControls(stage) {
    // As on the live page, "Try" changes only the settings that it names.
    if (this.shownStage && this.stage == "try") {
      for (const name of stage.changes) delete this.choice.values[name]
      if (stage.changes.includes(this.slider?.setting)) delete this.choice.dragged
      this.onchange()
    }
    this.controls = stage.controls.map((axis) => new Control(axis, (at) => {
      this.choice.values[axis.name] = axis.values[at]
      if (axis.name == this.slider?.setting) delete this.choice.dragged
      this.update()
      this.onchange()
    }))
    find("#controls").replaceChildren(...this.controls.map(({element}) => element))
  }

  places(stage) {
    return stage.controls.map(({name, values}, at) => {
      const chosen = values.indexOf(this.choice.values[name])
      return chosen < 0 ? stage.opening.split(",")[at] : chosen
    }).join()
  }

  async showScene(state) {
    if (this.scene) {
      this.scene.show(state.scene)
    } else {
      const scene = new Scene(this.recording)
      await scene.open(this.element, state.scene)
      this.scene = scene
    }
    this.slider = this.scene.expand(state.slider)
    if (!this.slider) return
    const model = this.scene.model(this.slider.model), {values, index} = this.slider
    const dragged = "dragged" in this.choice ? nearest(values, this.choice.dragged) : null
    this.wanted = dragged ?? index
    model.value = this.wanted
    model.tags = [this.wanted, Math.random()]  // how plotting/parts/frames.py has its slider jump and redraw
    if (dragged != null) this.showDragged(values[dragged])
    if (model.heard) return
    model.heard = true
    model.properties.value.change.connect(() => queueMicrotask(() => this.follow(model.value)))
  }

  // This hears the handle, the keys and the Play button alike.
  follow(frame) {
    if (this.closed || frame == this.wanted || !this.slider.setting) return
    this.wanted = frame
    this.choice.dragged = this.slider.values[Math.round(frame)]
    this.showDragged(this.choice.dragged)
    this.onchange()
  }

  showDragged(value) {
    this.controls.find(({axis}) => axis.name == this.slider.setting)?.showDragged(value)
  }
}
