import { MAIN_AGENT } from '@/lib/protocol/events';
import {
  allowedEndpoints,
  endpointChanges,
  endpointTrial,
  localServerList,
  modelChoice,
  modelEndpoint,
  modelEndpointList,
  newEndpoint,
  offeredModels,
  projectModels,
  providerPreset,
  providerPresetList,
  sessionModel,
  trialResults,
} from '@/lib/protocol/models';
import { defineRoute, type Route } from '@/server/http/route';
import type { Models } from '@/server/model/models';
import { PRESETS } from '@/server/model/presets';
import type { Sessions } from '@/server/session/sessions';
import { sampleRequest } from '@/server/session/system-prompt';

export function modelRoutes({ models, sessions }: { models: Models; sessions: Sessions }): Route[] {
  const { endpoints } = models;
  return [
    defineRoute('get', '/model-endpoints', {
      summary: 'List the model endpoints, without their keys',
      access: 'admin',
      response: modelEndpointList,
      handle: () => ({ endpoints: endpoints.list() }),
    }),
    defineRoute('post', '/model-endpoints', {
      summary: 'Add a model endpoint',
      access: 'admin',
      body: newEndpoint,
      response: modelEndpoint,
      status: 201,
      handle: ({ user, body }) => endpoints.add(body, user),
    }),
    defineRoute('post', '/model-endpoints/test', {
      summary:
        "Try an endpoint's models as an agent would, with settings that need not be saved, and store their profiles",
      description:
        'Each model gets three or four requests, which the provider bills and Berth does not meter. None ' +
        'is retried, and each may take five minutes.',
      access: 'admin',
      body: endpointTrial,
      response: trialResults,
      handle: ({ body, request }) => endpoints.test(body, sampleRequest, request.signal),
    }),
    defineRoute('post', '/model-endpoints/models', {
      summary: 'Ask an endpoint which models it has, with settings that need not be saved',
      access: 'admin',
      body: endpointTrial,
      response: offeredModels,
      handle: ({ body, request }) => endpoints.offeredModels(body, request.signal),
    }),
    defineRoute('get', '/model-providers', {
      summary: 'List the presets for model endpoints',
      access: 'admin',
      response: providerPresetList,
      handle: () => ({ providers: PRESETS.map((preset) => providerPreset.parse(preset)) }),
    }),
    defineRoute('get', '/model-providers/local', {
      summary: "Look for Ollama or llama.cpp on the server's own loopback",
      access: 'admin',
      response: localServerList,
      handle: async () => ({ servers: await endpoints.localServers() }),
    }),
    defineRoute('patch', '/model-endpoints/{id}', {
      summary: 'Change a model endpoint; a new base URL drops the key',
      access: 'admin',
      body: endpointChanges,
      response: modelEndpoint,
      handle: ({ user, params, body }) => endpoints.change(params.id, body, user),
    }),
    defineRoute('post', '/model-endpoints/{id}/make-default', {
      summary: 'Give this endpoint to new sessions that choose none',
      access: 'admin',
      handle: ({ user, params }) => endpoints.makeDefault(params.id, user),
    }),
    defineRoute('delete', '/model-endpoints/{id}', {
      summary: 'Delete a model endpoint, or reset the built-in one to the environment',
      access: 'admin',
      handle: ({ user, params }) => endpoints.remove(params.id, user),
    }),
    defineRoute('get', '/projects/{id}/models', {
      summary: 'List the model endpoints, and which of them the project allows',
      access: 'project:view',
      response: projectModels,
      handle: ({ project }) => models.ofProject(project.id),
    }),
    defineRoute('put', '/projects/{id}/models', {
      summary: "Restrict the project's endpoints, also for sessions that are running",
      access: 'project:manage',
      body: allowedEndpoints,
      response: projectModels,
      handle({ user, project, body }) {
        models.restrict(project, body.allowed, user);
        return models.ofProject(project.id);
      },
    }),
    defineRoute('get', '/sessions/{id}/model', {
      summary: "Get a session's model, and what keeps it from being used",
      access: 'session:view',
      response: sessionModel,
      handle: ({ session }) => models.describe(session),
    }),
    defineRoute('put', '/sessions/{id}/model', {
      summary: "Choose a session's endpoint or model, from its next step; what is left out stays",
      access: 'session:drive',
      body: modelChoice.partial().strict(),
      response: sessionModel,
      handle({ user, params, body }) {
        const session = sessions.get(params.id);
        const { row } = session;
        const before = { endpointId: row.endpointId, size: row.modelSize };
        const choice = models.choose(row.projectId, { ...before, ...body });
        if (choice.endpointId !== before.endpointId || choice.size !== before.size) {
          const { name, model, smallModel } = endpoints.describe(choice.endpointId);
          const text = `${user.name} changed the model to ${choice.size === 'main' ? model : smallModel} at ${name}.`;
          // Before the first message there is no conversation for a notice to explain.
          const notices = row.title === null ? [] : [{ type: 'notice.posted', level: 'info', text } as const];
          session.log.append(MAIN_AGENT, [{ type: 'model.chosen', ...choice }, ...notices], user.id);
        }
        return models.describe(session.row);
      },
    }),
  ];
}
