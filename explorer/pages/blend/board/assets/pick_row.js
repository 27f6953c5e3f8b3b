// Sends the row nearest to a click, so that a finger need not hit a dot. A list of bars has no x.
const {x, y, row} = source.data
const width = plot.inner_width / (plot.x_range.end - plot.x_range.start)
const height = plot.inner_height / (plot.y_range.end - plot.y_range.start)
const distances = Array.from(row, (_, i) =>
  Math.hypot(x ? (x[i] - cb_obj.x) * width : 0, (y[i] - cb_obj.y) * height),
)
const nearest = Math.min(...distances)
if (nearest < 30) send(row[distances.indexOf(nearest)])
