const note = Object.assign(document.createElement("div"), {
  role: "alert",
  textContent: "The server does not answer. This page reopens by itself when it does.",
  style: `position: fixed; inset: auto 0 0; z-index: 9999; padding: 12px; text-align: center;
    font: 15px sans-serif; color: #fff; background: #A84A00`,
})
const script = new URL("static/js/bokeh.min.js", location)
const again = () => {
  document.body.append(note)
  setTimeout(retry, 3000)
}
const reload = () => Promise.resolve(window.explorerBeforeReload?.()).catch(() => {})
  .then(() => location.reload())
const retry = () => fetch(script, {method: "HEAD", cache: "no-store"})
  .then(({ok}) => (ok ? reload() : again()), again)
setTimeout(retry, 1000)
