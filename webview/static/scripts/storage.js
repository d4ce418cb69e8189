// What this origin keeps in the browser: for good, and for as long as the tab lasts.

// Where third-party cookies are off, Chromium gives a frame such as Telegram's no storage. There each page hands its
// items to the next in the frame's name, which it fills only as it leaves for another page of ours.
function handedOn() {
  const items = new Map(window.name.startsWith("[[") ? JSON.parse(window.name) : []);
  window.name = "";
  navigation.addEventListener("navigate", ({ destination, downloadRequest }) => {
    if (destination.sameDocument) return;
    const isOurPage = downloadRequest === null && new URL(destination.url).origin === location.origin;
    window.name = isOurPage ? JSON.stringify([...items]) : "";
  });
  return { getItem: (key) => items.get(key) ?? null, setItem: (key, value) => items.set(key, String(value)), removeItem: (key) => items.delete(key) };
}

function stores() {
  try {
    return [localStorage, sessionStorage];
  } catch {
    const both = handedOn();
    return [both, both];
  }
}

export const [browserStore, tabStore] = stores();
