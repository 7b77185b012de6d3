// Why nobody can see an element's text, or "" if somebody can. Playwright calls all of these visible.
(element) => {
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const isClear = (colour) => /^transparent$|^rgba\(.*,\s*0\)$|\/\s*0\)$/.test(colour);
  const reasonFor = (text) => {
    const range = document.createRange();
    range.selectNodeContents(text);
    const box = range.getBoundingClientRect();
    const style = getComputedStyle(parentOf(text));
    if (parseFloat(style.fontSize) === 0) return "of size 0";
    if (!box.width && !box.height) return null; // not rendered, so no part of what the element shows
    let [opacity, left, top, painted, fixed] = [1, 0, 0, false, false];
    for (let node = parentOf(text); node; node = parentOf(node)) {
      const outer = getComputedStyle(node);
      opacity *= outer.opacity;
      painted ||= outer.backgroundClip.includes("text");
      if (!fixed && node !== document.scrollingElement) [left, top] = [left + node.scrollLeft, top + node.scrollTop];
      fixed ||= outer.position === "fixed";
    }
    const outlined = style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0;
    const isSvg = parentOf(text) instanceof SVGElement;
    if (opacity < 0.05 || (!isSvg && isClear(style.webkitTextFillColor) && !painted && !outlined)) return "transparent";
    if (!fixed) [left, top] = [left + scrollX, top + scrollY];
    // No scrolling reaches what lies before the page's start, or far past the edge of a fixed layer.
    const rtl = getComputedStyle(document.documentElement).direction === "rtl";
    const before = box.bottom + top <= 0 || (rtl ? box.left + left >= innerWidth : box.right + left <= 0);
    const beyond = Math.abs(box.left + left) > 5000 && !scrollsSideways(text);
    return before || beyond ? "off the page" : "";
  };
  const scrollsSideways = (text) => {
    for (let node = parentOf(text); node; node = parentOf(node)) {
      const { overflowX, position } = getComputedStyle(node);
      if (/auto|scroll/.test(overflowX) && node.scrollWidth > node.clientWidth) return true;
      if (position === "fixed" || (position === "absolute" && Math.abs(node.offsetLeft) > 5000)) return false;
    }
    return document.documentElement.scrollWidth > innerWidth;
  };
  const whyUnseen = () => {
    let reason = "";
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      if (!walker.currentNode.data.trim()) continue;
      const found = reasonFor(walker.currentNode);
      if (found === "") return "";
      reason ||= found ?? "";
    }
    // An icon button may keep its label out of sight on purpose.
    const hasIcon = element.matches("button, a, [role=button]") && element.querySelector("svg, img");
    return hasIcon && element.checkVisibility({ opacityProperty: true }) ? "" : reason;
  };
  // The page's own rules, as if everything were hovered and focused. A real hover would change the page.
  const whileHovered = (look) => {
    const root = element.getRootNode();
    const rulesOf = (sheet) => {
      try {
        return [...sheet.cssRules].flatMap((rule) => (rule.styleSheet ? rulesOf(rule.styleSheet) : rule.cssText));
      } catch {
        return []; // a sheet from another origin
      }
    };
    const own = [...root.adoptedStyleSheets];
    const rules = [...root.styleSheets, ...own].flatMap(rulesOf).join("\n");
    const hovered = new CSSStyleSheet();
    const states = /(?<!\\):(?:hover|focus(?:-within|-visible)?)(?![\w-])/g;
    hovered.replaceSync(`${rules.replace(states, ":is(*, .any)")} * { transition: none !important }`);
    root.adoptedStyleSheets = [...own, hovered];
    try {
      return look();
    } finally {
      hovered.replaceSync("* { transition: none !important }");
      element.getBoundingClientRect();
      root.adoptedStyleSheets = own;
    }
  };
  const reason = whyUnseen() && whileHovered(whyUnseen);
  const controls = "a[href], button, select, summary, [role=button], [role=link], [role=menuitem]";
  return reason === "transparent" && element.closest(controls) ? "a transparent control" : reason;
}
