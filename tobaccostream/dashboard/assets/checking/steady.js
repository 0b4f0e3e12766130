// The warnings above the screen come and go as cells are checked. The picture must not move under the pointer.
export function keepSteady(part, root) {
  const page = root.getRootNode().host.closest("[data-testid=stMain]");
  const top = () => (part.hidden ? null : part.getBoundingClientRect().top);
  let was = top();
  page.addEventListener("scroll", () => (was = top()));
  new ResizeObserver(() => {
    if (was !== null && top() !== null) page.scrollBy(0, top() - was);
    was = top();
  }).observe(page.querySelector("[data-testid=stMainBlockContainer]"));
  return () => (was = top());
}
