export { WebhookDeliveries } from './webhook-deliveries';
export { WebhookSection } from './webhook-section';
