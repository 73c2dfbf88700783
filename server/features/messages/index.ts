import type { Core, Feature } from '@/server/feature';
import type { Commands } from '@/server/features/commands';
import { attaching } from './attachments';
import { messageRoutes } from './routes';

/** Takes a person's message, with its images, selection and mentions. */
export function messagesFeature(services: Core & { commands: Commands }): Feature {
  return { extensions: [attaching(services.database)], routes: messageRoutes(services) };
}
