// Runs after paint.js, and uses its functions.

// Material's lists open only on a click in panel-material-ui 0.16. This turns keys into one.
const openList = (event) => {
  const [target] = event.composedPath()
  const isShutList = target.matches?.(".MuiSelect-select:not([aria-expanded=true])")
  if (isShutList && ["Enter", " ", "ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault()
    event.stopPropagation()
    target.click()
  }
}

// Bokeh takes what the server added for its own, and sends it back whole with the next click.
const sendReferencesOnly = () => {
  const doc = find("document", "Document", "_apply_json_patch", "create_json_patch")
  if (!reads(doc?.create_json_patch, "_new_models")) return
  const apply = doc._apply_json_patch
  doc._apply_json_patch = function (...patch) {
    const own = new Set(this._new_models), result = apply.apply(this, patch)
    this._new_models = own
    return result
  }
}

// Bokeh lays out the whole page, and paints its plots, after each text or size in a message.
const layOutOncePerMessage = () => {
  const steps = ["invalidate_layout", "compute_layout"]  // the first includes the second
  const view = find("models/layouts/layout_dom", "LayoutDOMView", ...steps)
  const doc = find("document", "Document", "apply_json_patch")
  if (!view || !doc) return
  let due = null
  for (const step of steps) {
    const run = view[step]
    view[step] = function () {
      // A view hands the step on to its parent, so the outermost alone need wait.
      if (!due || this.parent?.[step] === view[step]) run.call(this)
      else if (due.get(this) != steps[0]) due.set(this, step)
    }
  }
  const layOut = () => {
    const waiting = due
    due = null
    for (const [outermost, step] of waiting) if (outermost.el.isConnected) outermost[step]()
  }
  const apply = doc.apply_json_patch
  doc.apply_json_patch = function (...patch) {
    if (!due) requestAnimationFrame(layOut)  // ahead of the plots, which ask for theirs below
    due ??= new Map()
    return apply.apply(this, patch)
  }
}

export function render({model}) {
  if (window.explorerFixed) return
  window.explorerFixed = true
  window.addEventListener("keydown", openList, true)
  keepStyleSheets()
  if (model.owns_tab) {
    skipStyleQueries()
    sendReferencesOnly()
    layOutOncePerMessage()
  }
}
