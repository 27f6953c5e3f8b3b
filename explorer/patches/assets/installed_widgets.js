export default (await importShim(window.explorerWidgets)).default
