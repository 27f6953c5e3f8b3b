"""Lets the keyboard open a list of options."""

from panel.custom import JSComponent


class ListOpener(JSComponent):
    """Material's lists open only on a click in panel-material-ui 0.16. This turns keys into one."""

    _esm = """
    const open = (event) => {
      const [target] = event.composedPath()
      const isShutList = target.matches?.(".MuiSelect-select:not([aria-expanded=true])")
      if (isShutList && ["Enter", " ", "ArrowDown", "ArrowUp"].includes(event.key)) {
        event.preventDefault()
        event.stopPropagation()
        target.click()
      }
    }
    export function render() {
      if (!window.explorerOpensLists) window.addEventListener("keydown", open, true)
      window.explorerOpensLists = true
    }
    """
