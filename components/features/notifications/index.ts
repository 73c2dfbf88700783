export { OutgoingWebhooks } from './outgoing-webhooks';
