// The clipboard API is missing on plain HTTP, which is how a classroom laptop serves.
const query = (address.tags[0] ?? location.search).replace("&theme=dark", "")
const link = location.origin + location.pathname + query
const field = Object.assign(document.createElement("textarea"), {value: link})
document.body.append(field)
field.select()
if (!document.execCommand("copy")) navigator.clipboard?.writeText(link)
field.remove()
