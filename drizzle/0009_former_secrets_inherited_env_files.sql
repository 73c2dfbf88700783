CREATE TABLE `former_secrets` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`project_id` text NOT NULL,
	`name` text NOT NULL,
	`value` text NOT NULL,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `former_secrets_by_project` ON `former_secrets` (`project_id`);--> statement-breakpoint
CREATE TABLE `inherited_env_files` (
	`session_id` text PRIMARY KEY NOT NULL,
	`env_files` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
