"""Paper 2: Müller, Reermann and Meisen, "Timbre Transfer For Ship Radiated Noise"."""
