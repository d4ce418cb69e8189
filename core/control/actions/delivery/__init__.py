"""What a person does about a change: sets its merge policy, answers its cards, previews it, or takes it over."""
