// The choice is made in the browser, so it also works in a saved page.
const at = Number(chooser.value), {outputs: [outputs], texts: [texts]} = store.data
if (at >= texts.length) return
const n = points.data.target.length
const row = (stage) => {
  const first = (stage * texts.length + at) * n
  return outputs.slice(first, first + n)
}
points.data = {target: points.data.target, start: row(0), end: row(1)}
story.text = texts[at]
const {x, y, size} = nodes.data
inspected.data = {x: [x[at]], y: [y[at]], size: [size[at] + 11]}
if (!chooser.jumping) send(at)
