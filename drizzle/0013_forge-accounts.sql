CREATE TABLE `forge_links` (
	`id` text PRIMARY KEY NOT NULL,
	`user_id` text NOT NULL,
	`kind` text NOT NULL,
	`url` text NOT NULL,
	`api_url` text NOT NULL,
	`forge_user_id` text NOT NULL,
	`login` text NOT NULL,
	`method` text NOT NULL,
	`sealed_token` text NOT NULL,
	`sealed_refresh_token` text,
	`expires_at` integer,
	`lapsed` integer DEFAULT false NOT NULL,
	`linked_at` text NOT NULL,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `forge_links_by_user` ON `forge_links` (`user_id`,`url`);--> statement-breakpoint
CREATE UNIQUE INDEX `forge_links_by_identity` ON `forge_links` (`api_url`,`forge_user_id`);--> statement-breakpoint
CREATE TABLE `forge_applications` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`url` text NOT NULL,
	`client_id` text NOT NULL,
	`sealed_secret` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `forge_applications_url_unique` ON `forge_applications` (`url`);