// A step's controls. Each takes only the values that were recorded.

const find = (selector) => document.querySelector(selector)
const make = (tag, properties) => Object.assign(document.createElement(tag), properties)

class Control {
  constructor(axis, onchoice) {
    this.axis = axis
    const {kind, label, labels} = axis, caption = make("label", {title: axis.doc})
    if (kind == "menu") {
      this.input = make("select", {disabled: labels.length < 2})
      this.input.append(...labels.map((text) => new Option(text)))
      this.input.onchange = () => onchoice(this.input.selectedIndex)
      caption.append(label, this.input)
    } else if (kind == "switch") {
      this.input = make("input", {type: "checkbox", role: "switch"})
      this.input.onchange = () => onchoice(Number(this.input.checked))
      caption.append(this.input, ` ${label}`)
    } else {
      this.input = make("input", {type: "range", min: 0, max: labels.length - 1, ariaLabel: label})
      this.input.oninput = () => onchoice(Number(this.input.value))
      this.output = make("output")
      caption.append(`${label}: `, this.output, this.input)
    }
    this.element = make("div", {className: `control setting-${axis.name}`})
    this.element.append(caption)
    if (axis.snaps) {
      const many = `Snaps to ${labels.length} recorded values.`
      this.element.append(make("small", {textContent: labels[1] ? many : "Only this value was recorded."}))
    }
  }

  show(at) {
    const {kind, labels} = this.axis
    if (kind == "menu") {
      this.input.length = labels.length
      this.input.selectedIndex = at
    } else if (kind == "switch") {
      this.input.checked = at == 1
    } else {
      this.input.value = at
      this.output.textContent = this.input.ariaValueText = labels[at]
    }
  }

  // The plots' slider moves this same setting, to values of its own.
  showDragged(value) {
    const text = typeof value == "number" ? `${Number(value.toPrecision(6))}` : value
    if (this.axis.kind == "menu") {
      this.input.length = this.axis.labels.length
      this.input.append(make("option", {text, selected: true, hidden: true}))
    } else if (this.output) {
      this.output.textContent = text
    }
  }
}
