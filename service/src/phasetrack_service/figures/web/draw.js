
// Draws a Vega-Lite spec in an element. One of class "wide" follows the page's width.
// Expressions are interpreted and no style is injected, so that a strict Content-Security-Policy holds.
async function drawFigure(element, spec) {
  const fitted = { ...spec, width: "container", autosize: { type: "fit-x", contains: "padding" } };
  return vegaEmbed(element, element.classList.contains("wide") ? fitted : spec, {
    actions: false,
    ast: true,
    defaultStyle: false,
    renderer: "svg",
    tooltip: { disableDefaultStyle: true },
  });
}
