// Where a locator's visible matches are: in the page's own content, or in a sign-in form.
(all) => {
  const shown = all.filter((element) => element.checkVisibility() && !element.matches("html, body"));
  const password = document.querySelector("input[type=password]");
  const form = password?.form ?? password?.closest("dialog, [role=dialog], main") ?? (password && document.body);
  const buttons = [...(form?.querySelectorAll("button:not([type]), [type=submit]") ?? [])];
  const words = (element) => (element.innerText || element.value || "").trim().toLowerCase();
  // What every page of a site has, an error page or a login page has too.
  const onEveryPage = "nav, aside, a, button, [role=navigation], [role=banner], [role=contentinfo]";
  const isContent = (element) =>
    Boolean(password?.form?.contains(element)) ||
    (!element.closest(onEveryPage) && (!element.closest("header, footer") || Boolean(element.closest("main"))));
  return {
    is_shown: shown.length > 0,
    in_content: shown.some(isContent),
    is_password: shown.some((element) => element.type === "password"),
    // A heading that repeats the button's words counts as well.
    is_sign_in_button: shown.some((element) => buttons.some((one) => words(one) && words(one) === words(element))),
  };
}
