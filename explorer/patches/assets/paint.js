// Faster painting, for the live pages and the published site.

// Each repair looks for all that it touches, and else leaves Bokeh as it is.
const find = (module, name, ...methods) => {
  try {
    const {prototype} = Bokeh.require(module)[name]
    return methods.every((method) => prototype[method] instanceof Function) ? prototype : null
  } catch {
    return null
  }
}
const reads = (method, field) => `${method}`.includes(`this.${field}`)

// On each paint, Bokeh rewrites unchanged style sheets and then asks them for each label's
// colour and font. That takes half of a frame, and our plots are not styled that way.
const keepStyleSheets = () => {
  const sheet = find("core/dom", "InlineStyleSheet", "_update"), update = sheet?._update
  if (reads(update, "el.textContent")) sheet._update = function (css) {
    if (this.el.textContent !== css) update.call(this, css)
  }
}
const skipStyleQueries = () => {
  const visuals = find("core/visuals/visual", "VisualProperties", "_get_css_value")
  if (visuals) visuals._get_css_value = () => ""
}
