// Measures the contrast of all text on screen, as WCAG 2 defines it. Runs before the page's scripts.
(() => {
  const probe = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true})
  const known = new Map()
  const pixel = (context, x, y) => {
    const [r, g, b, a] = context.getImageData(x, y, 1, 1).data
    return [r, g, b, a / 255]
  }
  const parse = (css) => {
    if (!known.has(css)) {
      probe.clearRect(0, 0, 1, 1)
      probe.fillStyle = css
      probe.fillRect(0, 0, 1, 1)
      known.set(css, pixel(probe, 0, 0))
    }
    return known.get(css)
  }
  const faded = ([r, g, b, a], opacity) => [r, g, b, a * opacity]
  const over = (top, under) => {
    const alpha = top[3] + under[3] * (1 - top[3])
    const mix = (at) => alpha && (top[at] * top[3] + under[at] * under[3] * (1 - top[3])) / alpha
    return [mix(0), mix(1), mix(2), alpha]
  }
  const luminance = (colour) => {
    const [r, g, b] = colour.map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    return 0.2126 * r + 0.7152 * g + 0.0722 * b
  }

  // What a colour painted in an element looks like, under every background and opacity around it.
  const seen = (colour, element) => {
    for (let at = element; at; at = at.assignedSlot ?? at.parentElement ?? at.getRootNode().host) {
      const style = getComputedStyle(at)
      // Material lightens a raised surface with a gradient of one colour.
      const [, tint] = style.backgroundImage.match(/^linear-gradient\((rgba?\(.*?\)), \1\)/) ?? []
      const ground = over(parse(tint ?? "transparent"), parse(style.backgroundColor))
      colour = faded(over(colour, ground), Number(style.opacity))
    }
    return over(colour, [255, 255, 255, 1])
  }
  const measure = (text, element, ink, ground = [0, 0, 0, 0]) => {
    const levels = [over(ink, ground), ground].map((each) => luminance(seen(each, element)) + 0.05)
    return {text: text.trim().slice(0, 50), ratio: Math.max(...levels) / Math.min(...levels)}
  }

  // A canvas forgets its text, so each piece is noted as it is painted, with the pixel under it.
  const painted = new WeakMap(), pen = CanvasRenderingContext2D.prototype
  const {fillText, clearRect} = pen
  pen.clearRect = function (...box) {
    painted.delete(this.canvas)
    clearRect.apply(this, box)
  }
  pen.fillText = function (text, x, y, ...rest) {
    const box = this.measureText(text)
    const middle = this.getTransform().transformPoint({
      x: x + (box.actualBoundingBoxRight - box.actualBoundingBoxLeft) / 2,
      y: y + (box.actualBoundingBoxDescent - box.actualBoundingBoxAscent) / 2,
    })
    if (Number.isFinite(middle.x + middle.y)) {
      if (!painted.has(this.canvas)) painted.set(this.canvas, [])
      const ink = faded(parse(this.fillStyle), this.globalAlpha)
      painted.get(this.canvas).push({text, ink, ground: pixel(this, middle.x, middle.y)})
    }
    fillText.call(this, text, x, y, ...rest)
  }

  function* elements(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element
      if (element.shadowRoot) yield* elements(element.shadowRoot)
    }
  }
  function* texts(element) {
    const inkOf = (part) => {
      const style = getComputedStyle(element, part)
      return faded(parse(style.webkitTextFillColor), part ? Number(style.opacity) : 1)
    }
    const nodes = [...(element.shadowRoot ?? element).childNodes]
    const own = nodes.filter((node) => node.nodeType == Node.TEXT_NODE).map((node) => node.data)
    yield measure(own.join(""), element, inkOf())
    if (element.matches("textarea, select, input:is([type=text], [type=number], :not([type]))")) {
      if (element.value) yield measure(element.value, element, inkOf())
      else yield measure(element.placeholder ?? "", element, inkOf("::placeholder"))
    }
    for (const part of ["::before", "::after"]) {
      const [, text] = getComputedStyle(element, part).content.match(/^"(.+)"$/) ?? []
      if (text) yield measure(text, element, inkOf(part))
    }
    for (const {text, ink, ground} of painted.get(element) ?? []) {
      yield measure(text, element, ink, ground)
    }
  }

  // A key's swatch is a picture of a mark in the mark's own colour, and no text.
  const isText = (element) => !element.matches(".swatch") &&
    element.checkVisibility({visibilityProperty: true, opacityProperty: true})
  window.contrasts = () => [...elements(document)].filter(isText)
    .flatMap((element) => [...texts(element)]).filter(({text}) => /[^\s\u200b]/.test(text))
})()
