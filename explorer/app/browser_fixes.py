"""Repairs to the libraries in the browser, made once for each tab."""

import param
from panel.custom import JSComponent


class BrowserFixes(JSComponent):
    owns_tab = param.Boolean(doc="Whether the tab holds no plots but ours.")

    _esm = """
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

    // On each paint, Bokeh rewrites unchanged style sheets and then asks them for each label's
    // colour and font. That takes half of a frame, and our plots are not styled that way.
    const paintFaster = (ownsTab) => {
      Bokeh.require("core/dom").InlineStyleSheet.prototype._update = function (css) {
        if (this.el.textContent !== css) this.el.textContent = css
      }
      const {VisualProperties} = Bokeh.require("core/visuals/visual")
      if (ownsTab) VisualProperties.prototype._get_css_value = () => ""
    }

    export function render({model}) {
      if (window.explorerFixed) return
      window.explorerFixed = true
      window.addEventListener("keydown", openList, true)
      try {
        paintFaster(model.owns_tab)
      } catch {}  // a Bokeh that is laid out differently only paints more slowly
    }
    """
