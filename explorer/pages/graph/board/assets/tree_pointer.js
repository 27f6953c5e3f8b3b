// A node takes a click near it. Below the first layer, a click or a drag concerns the features.
const {x, y, event_name} = cb_obj
const frame = Bokeh.index.find_one(plot).frame
const feature = Math.max(0, Math.min(features.data.x.length - 1, Math.round(x)))
const low = y < 0.5, held = picked.data.x[0]
const hold = (at) => { picked.data = {x: at == null ? [] : [at]} }
const swap = () => { hold(null); if (held != null && held != feature) send([held, feature]) }
if (event_name == "panstart") hold(low ? feature : null)
else if (event_name == "panend") swap()
else if (low) held == null ? hold(feature) : swap()
else {
  const distances = Array.from(nodes.data.x, (nx, at) => Math.hypot(
    frame.x_scale.compute(nx) - frame.x_scale.compute(x),
    frame.y_scale.compute(nodes.data.y[at]) - frame.y_scale.compute(y)))
  const nearest = Math.min(...distances)
  hold(null)
  if (nearest < 30) chooser.value = `${distances.indexOf(nearest)}`
}
