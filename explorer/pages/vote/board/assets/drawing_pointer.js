const {x, y} = points.data
const {x_scale, y_scale} = Bokeh.index.find_one(plot).frame
const under = () => {
  let nearest = null, least = 12  // pixels
  x.forEach((_, at) => {
    const away = Math.hypot(x_scale.compute(x[at]) - cb_obj.sx, y_scale.compute(y[at]) - cb_obj.sy)
    if (away < least) [nearest, least] = [at, away]
  })
  return nearest
}
const place = (at) => (at == null ? null : [x[at], y[at]])
const inside = Math.abs(cb_obj.x) <= extent.end && Math.abs(cb_obj.y) <= extent.end
if (cb_obj.event_name.endsWith("tap") && inside) {
  send({click: [cb_obj.x, cb_obj.y], on: place(under())})
} else if (cb_obj.event_name == "panstart") {
  points.held = under()
  points.origin = place(points.held)
} else if (points.held != null && cb_obj.event_name == "pan" && inside) {
  x[points.held] = cb_obj.x
  y[points.held] = cb_obj.y
  points.change.emit()
} else if (points.held != null && cb_obj.event_name == "panend") {
  send({move: place(points.held), on: points.origin})
  points.held = null
}
