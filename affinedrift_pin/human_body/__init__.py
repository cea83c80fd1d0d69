"""The bundled human body, from de Leva's tables."""
