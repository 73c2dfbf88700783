// The model sees masks where a file holds secrets. These checks keep it from damaging what it cannot see.
import { runsCode } from '@/server/permissions/call-touches';
import { MASK, type SecretMask } from '@/server/secrets/mask';
import type { Extension } from '@/server/session/extension';
import { edit, multiEdit } from '@/server/tools/edit';
import { type Tool, ToolFailure } from '@/server/tools/tool';

export function maskGuard(): Extension {
  return {
    name: 'mask-guard',
    stage: 'project',
    contribute({ session: { log } }) {
      const secrets = (): SecretMask => log.mask.secrets();
      const replacements = [
        sparingSecrets(edit, secrets, (input) => [input]),
        sparingSecrets(multiEdit, secrets, ({ edits }) => edits),
      ];
      return {
        replacements,
        beforeCall(call) {
          // The history may still hold the mask of a secret that has been removed.
          const touches = call.tool.touches(call.input);
          const writes = 'writes' in touches;
          if (!writes && !runsCode(call.tool.name, touches)) return undefined;
          for (const [mask, name = ''] of JSON.stringify(call.input).matchAll(MASK))
            if (writes || secrets().has(name))
              throw new ToolFailure(
                `Nothing was done, because the call holds \`${mask}\`. That only stands in for a value that you are not shown, and writing it would destroy the value. Use Edit on the text beside it, or, if \`${name}\` is one of the project's variables, a command that reads \`\$${name}\`.`,
              );
          return undefined;
        },
      };
    },
  };
}

/** Refuses an edit whose old text also matches inside a secret, as a renaming with `replace_all` may. */
function sparingSecrets<Input>(
  tool: Tool<Input>,
  current: () => SecretMask,
  editsOf: (input: Input) => { old_string: string }[],
): Tool<Input> {
  return {
    ...tool,
    async run(input, context) {
      const secrets = current();
      const mayHit = editsOf(input).some(({ old_string }) => secrets.contain(old_string));
      const preview = mayHit ? await tool.preview?.(input, context) : undefined;
      const lines = preview?.diff?.hunks.flatMap((hunk) => hunk.lines) ?? [];
      const masksOn = (side: string): number =>
        lines.filter((line) => line.startsWith(side)).flatMap((line) => secrets.mask(line).match(MASK) ?? [])
          .length;
      if (masksOn('-') > masksOn('+'))
        throw new ToolFailure(
          'Nothing was changed, because old_string also matches inside a masked secret, which the edit would damage. Add more of the text around each place that you mean.',
        );
      return tool.run(input, context);
    },
  };
}
