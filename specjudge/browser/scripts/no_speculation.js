// For the headless shell and a remote browser, whose preferences are out of reach: prefetches would pass by the guard.
new MutationObserver(() => {
  for (const rules of document.querySelectorAll('script[type="speculationrules" i]')) rules.remove();
}).observe(document, { childList: true, subtree: true });
