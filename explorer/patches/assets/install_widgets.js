// The code and the fonts end up outside the output that brings them, so clearing it takes nothing.
function installWidgets(code, fontFaces) {
  window.explorerWidgets ??= URL.createObjectURL(new Blob([code], {type: "text/javascript"}))
  document.head.append(Object.assign(document.createElement("style"), {textContent: fontFaces}))
}
