// Saves what `message` holds: text files, a binary one, or one image for each plot of a board.
const offer = (name, blob) => {
  const anchor = Object.assign(document.createElement("a"), {download: name})
  anchor.href = URL.createObjectURL(blob)
  anchor.click()
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60000)
}

// Bokeh paints an export at the screen's pixel ratio, and takes no other.
const sharply = (paint) => {
  const screen = Object.getOwnPropertyDescriptor(window, "devicePixelRatio")
  const value = Math.max(3, devicePixelRatio)
  Object.defineProperty(window, "devicePixelRatio", {value, configurable: true})
  try {
    return paint()
  } finally {
    if (screen) Object.defineProperty(window, "devicePixelRatio", screen)
    else delete window.devicePixelRatio
  }
}

const isPinned = (figure) => figure.name == "pinned plot"  // the key is not about its marks

// The title and key are HTML above the canvas, so they are painted onto the image here.
const picture = (heading, plot) => {
  const drawn = sharply(() => plot.export("png", true)).canvas
  const scale = drawn.width / plot.bbox.width, top = heading.el.offsetHeight + 8
  const canvas = Object.assign(document.createElement("canvas"), {width: drawn.width})
  canvas.height = drawn.height + top * scale
  const pen = canvas.getContext("2d"), origin = heading.el.getBoundingClientRect()
  pen.fillStyle = plot.model.border_fill_color
  pen.fillRect(0, 0, canvas.width, canvas.height)
  pen.drawImage(drawn, 0, top * scale)
  pen.scale(scale, scale)
  pen.textBaseline = "top"
  for (const piece of heading.shadow_el.querySelectorAll(isPinned(plot.model) ? "h3" : "h3, .mark > *")) {
    const box = piece.getBoundingClientRect(), style = getComputedStyle(piece)
    pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`
    pen.fillStyle = style.color
    pen.fillText(piece.textContent, box.left - origin.left + 4, box.top - origin.top + 5)
  }
  return canvas
}

for (const [name, text] of message.files ?? []) {
  // Without the byte-order mark, Excel misreads accents in a CSV file.
  offer(name, new Blob([name.endsWith(".csv") ? "\ufeff" : "", text]))
}

if (message.binary) {
  const [name, base64] = message.binary, text = atob(base64)
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at))
  offer(name, new Blob([bytes], {type: "application/octet-stream"}))
}

const board = message.board && Bokeh.index.find_one_by_id(message.board)
if (board) {
  for (const card of board.model.references()) {
    const view = card.name == "card" && card.visible && Bokeh.index.find_one(card)
    if (!view) continue
    const [heading] = view.child_views
    const title = heading.shadow_el.querySelector("h3").textContent
    const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "")
    for (const model of card.references()) {
      if (model.type != "Figure") continue
      const file = `${name}${isPinned(model) ? "-pinned" : ""}.png`
      picture(heading, Bokeh.index.find_one(model)).toBlob((blob) => offer(file, blob))
    }
  }
}
