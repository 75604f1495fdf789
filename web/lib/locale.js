// Under LANG=C a browser can name a language that its own Intl refuses, and uPlot would not load.
try {
  new Intl.NumberFormat(navigator.language);
} catch {
  Object.defineProperty(navigator, "language", { value: "en-US" });
}
