// The Back arrow leads to a page as it was left in this tab, with its search and filters.

import { tabStore } from "./storage.js";

document.addEventListener("click", ({ target }) => {
  tabStore.setItem(`query ${location.pathname}`, location.search);
  const link = target.closest("a[data-back]");
  if (link && !link.search) link.search = tabStore.getItem(`query ${link.pathname}`) ?? "";
});
