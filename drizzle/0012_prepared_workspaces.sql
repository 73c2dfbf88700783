CREATE TABLE `prepared_workspaces` (
	`id` text PRIMARY KEY NOT NULL,
	`project_id` text NOT NULL,
	`status` text NOT NULL,
	`recipe` text NOT NULL,
	`image` text,
	`locks` text NOT NULL,
	`commit` text NOT NULL,
	`person_id` text NOT NULL,
	`refused` text NOT NULL,
	`started_at` text NOT NULL,
	`ended_at` text,
	`used_at` text NOT NULL,
	`bytes` integer,
	`failure` text,
	`log` text NOT NULL
);
