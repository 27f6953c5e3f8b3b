const power = Math.round(Math.log10(tick))
if (tick < 1e5 && tick >= 1e-4) return tick.toLocaleString("en", {maximumSignificantDigits: 3})
const raised = [...`${power}`].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("")
return Math.abs(tick / 10 ** power - 1) < 1e-9 ? `10${raised}` : tick.toExponential(0)
