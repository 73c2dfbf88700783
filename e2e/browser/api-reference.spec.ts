import { expect, test } from '@/e2e/support/fixtures';
import { Inspector } from './pages/inspector';

test("the API reference leads from its list to a route's events, under the content security policy", async ({
  page,
}) => {
  const inspector = new Inspector(page);
  await page.goto('/api/docs');
  await inspector.inspectPage('api reference');

  await page.getByRole('link', { name: 'GET /sessions/{id}/events', exact: true }).click();
  await page.getByText('type: "turn.ended"').click();
  await expect(page.locator('details[open]').getByText('messageIds')).toBeVisible();
  await inspector.inspectPage('api reference route');
});
