// panel-material-ui's number field believes that Enter took its focus away, and so ignores what is
// typed next. It also drops, without a word, whatever is not written as JavaScript would write it.
const numberField = (event) => {
  const [target, ...around] = event.composedPath()
  const host = around.find((element) => element.classList?.contains("number-field"))
  return host && target.matches("input") ? [target, host.classList.contains("whole")] : []
}

const readAsTyped = (event) => {
  const [field, whole] = numberField(event)
  if (!field) return
  field.setCustomValidity("")
  const text = field.value.replace("−", "-").trimStart()
  const read = whole ? text.replace(/(?<=\d)[,.' ](?=\d{3}\b)/g, "") : text.replace(",", ".")
  if (read == field.value) return
  const caret = field.selectionStart + read.length - field.value.length
  // React notices a value only if it goes round its own setter.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, read)
  field.setSelectionRange(caret, caret)
}

const commitOnEnter = (event) => {
  const [field, whole] = event.key == "Enter" ? numberField(event) : []
  if (!field) return
  event.stopPropagation()
  if ((whole ? /^[-+]?\d+$/ : /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i).test(field.value)) {
    field.blur()
    setTimeout(() => field.focus())
  } else {
    field.setCustomValidity(whole ? "Type a whole number." : "Type a number, such as 0.05.")
    field.reportValidity()
  }
}

// The libraries leave these tab stops without a name, and squeeze a tooltip to its button's width.
const labelOf = (element) =>
  element.getRootNode().querySelector(".MuiFormLabel-root")?.textContent.split(":")[0].trim() ?? ""
const titleOf = (element) => {
  for (let host = element; host; host = host.getRootNode().host) {
    const title = host.previousElementSibling?.shadowRoot?.querySelector("h3")
    if (title) return title.textContent
  }
}
const name = (element, text) => element.setAttribute("aria-label", text)
const nameByTitle = (element, role, kind) => {
  const rename = () => name(element, [kind, titleOf(element)].filter(Boolean).join(": "))
  element.role = role
  element.addEventListener("focus", rename)  // a title may come later, or change
  rename()
}
const REPAIRS = Object.entries({
  ".MuiInputAdornment-positionStart button": (button) => name(button, `Lower ${labelOf(button)}`),
  ".MuiInputAdornment-positionEnd button": (button) => name(button, `Raise ${labelOf(button)}`),
  ".MuiSlider-thumb input": (slider) => name(slider, labelOf(slider)),
  "input[type=file]": (input) => name(input, input.parentElement.textContent),
  ".bk-events": (plot) => nameByTitle(plot, "img", "Plot"),
  ".scroll[tabindex]": (table) => nameByTitle(table, "group", "Table"),
  "select.bk-input": (list) => nameByTitle(list, null, "Choice"),
  ".MuiTooltip-popper": (tooltip) => {
    tooltip.style.width = "max-content"
    tooltip.style.pointerEvents = "none"  // it lies over the next buttons
    tooltip.firstElementChild?.style.setProperty("font-size", "12.5px")
  },
})

// Each widget has a shadow root of its own, which an observer does not enter by itself.
const observer = new MutationObserver((changes) => {
  for (const {addedNodes} of changes) addedNodes.forEach(repair)
})
const repair = (node) => {
  if (node.nodeType != Node.ELEMENT_NODE || node.localName == "style") return
  for (const [selector, mend] of REPAIRS) if (node.matches(selector)) mend(node)
  if (node.shadowRoot) observer.observe(node.shadowRoot, {childList: true, subtree: true})
  for (const child of [...node.children, ...(node.shadowRoot?.children ?? [])]) repair(child)
}

export function render({view}) {
  const root = view.root.el
  if (root.explorerRepaired) return
  root.explorerRepaired = true
  root.addEventListener("input", readAsTyped, true)
  root.addEventListener("keydown", commitOnEnter, true)
  repair(root)
}
