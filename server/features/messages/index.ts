import { attaching } from '@/server/extensions/attachments/attachments';
import type { Commands } from '@/server/extensions/commands/commands';
import type { Core, Feature } from '@/server/feature';
import { messageRoutes } from '@/server/http/routes/messages';

/** Takes a person's message, with its images, selection and mentions. */
export function messagesFeature(services: Core & { commands: Commands }): Feature {
  return { extensions: [attaching(services.database)], routes: messageRoutes(services) };
}
