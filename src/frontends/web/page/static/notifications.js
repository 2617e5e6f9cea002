// A phone shows notifications only for a page that has a service worker. This one handles no requests.
self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

async function show(link) {
  const [page] = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  if (!page) return self.clients.openWindow(`/${link}`);
  page.postMessage(link);
  return page.focus();
}
