import type { ReactNode } from 'react';
import { Group, Panel } from 'react-resizable-panels';
import { useStore } from 'zustand';
import { EditorPane } from '@/components/features/files';
import { useShownView } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Fallible } from '@/components/ui/fallible';
import { useIsWide } from '@/components/ui/use-media';
import { Divider } from './panes';
import { ViewSlot } from './view-slot';

/** The editor, with whatever is open over, beside and below it. */
export function EditorArea(): ReactNode {
  const { editor, layout, readOnly } = useWorkspace();
  const cover = useStore(layout.store, (state) => state.cover);
  const [beside, below] = [useShownView('beside'), useShownView('below')];
  return (
    <Group orientation="vertical">
      <Panel id="above" minSize={120}>
        <Group orientation={useIsWide() ? 'horizontal' : 'vertical'}>
          <Panel id="text" minSize={160} className="relative">
            <div inert={Boolean(cover)} className="absolute inset-0 inert:invisible">
              <EditorPane editor={editor} readOnly={readOnly} />
            </div>
            {cover && (
              <div className="absolute inset-0 bg-canvas">
                <Fallible what="view">{cover}</Fallible>
              </div>
            )}
          </Panel>
          {beside && (
            <>
              <Divider label={`Resize the ${beside.label.toLowerCase()}`} />
              <Panel id="beside" defaultSize="50%" minSize={200}>
                <ViewSlot place="beside" />
              </Panel>
            </>
          )}
        </Group>
      </Panel>
      {below && (
        <>
          <Divider label={`Resize the ${below.label.toLowerCase()}`} />
          <Panel id="below" defaultSize="35%" minSize={100}>
            <ViewSlot place="below" />
          </Panel>
        </>
      )}
    </Group>
  );
}
