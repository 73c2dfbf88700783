import { defineConfig } from 'drizzle-kit';

export default defineConfig({
  dialect: 'sqlite',
  schema: ['./server/db/schema/*.ts', './server/features/*/tables.ts'],
  out: './drizzle',
});
