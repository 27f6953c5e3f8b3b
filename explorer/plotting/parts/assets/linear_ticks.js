// This runs on each repaint, so it avoids toLocaleString, which is slow.
const largest = Math.max(Math.abs(ticks[0]), Math.abs(ticks.at(-1))) * scale
const thousands = largest >= 1e4 && largest < 1e15 ? Math.floor(Math.log10(largest) / 3) : 0
if (Math.abs(tick * scale) <= 1e-12 * largest) return `0${unit}`
const value = Number((tick * scale / 1000 ** thousands).toPrecision(12))
const text = largest < 1e-4 || largest >= 1e15 ? value.toExponential() : `${value}`
return text.replaceAll("-", "−").replace("+", "") + ["", "k", "M", "G", "T"][thousands] + unit
